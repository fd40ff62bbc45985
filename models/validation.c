#include "models/validation.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "models/error.h"
#include "models/fitted.h"
#include "models/parallel.h"
#include "models/random.h"
#include "models/stats.h"
#include "models/table.h"

/* Each round copies the table, so beyond this the rounds take turns and their fits get the threads.
 */
#define PARALLEL_CELLS_MAX 1000000

/* One fit, and its predictions of the held-out rows that have a target. */
struct round {
	const char *group;
	double *actual, *predicted;
	size_t count;
	double mean, median; /* Of the training targets. */
	size_t unseen_cells, unseen_column, unseen_level;
	char choice[CT_CHOICE_SIZE];
	int err;
	struct ct_error error;
};

/* Rows are held out by one of: a test table, a fold for each row, or the columns with groups. */
struct trial {
	const struct ct_table *table, *test;
	uint32_t *folds;
	const size_t *columns;
	size_t column_count;
	struct ct_fit_options options;
	size_t target;
	struct round *rounds;
	size_t round_count;
};

/* All rounds' predictions, in the rounds' order. */
struct pool {
	double *actual, *predicted, *scratch;
	size_t count;
	double mean_squares, median_errors; /* Summed errors of the two constant guesses. */
};

static double correlation(const double *x, const double *y, size_t count)
{
	const double mean_x = ct_mean(x, count), mean_y = ct_mean(y, count);
	double xy = 0, xx = 0, yy = 0;
	bool x_varies = false, y_varies = false; /* Rounding can leave a constant some variance. */

	for (size_t i = 0; i < count; i++) {
		xy += (x[i] - mean_x) * (y[i] - mean_y);
		xx += (x[i] - mean_x) * (x[i] - mean_x);
		yy += (y[i] - mean_y) * (y[i] - mean_y);
		x_varies |= x[i] != x[0];
		y_varies |= y[i] != y[0];
	}
	return x_varies && y_varies ? fmax(-1, fmin(1, xy / sqrt(xx) / sqrt(yy))) : NAN;
}

static void score(const struct pool *pool, struct ct_scores *scores)
{
	const double count = (double)pool->count;
	double errors = 0, squares = 0;
	size_t faults = 0;

	for (size_t i = 0; i < pool->count; i++) {
		const double miss = fabs(pool->predicted[i] - pool->actual[i]);

		errors += miss;
		squares += miss * miss;
		if (pool->actual[i] != 0)
			pool->scratch[faults++] = miss / fabs(pool->actual[i]);
	}
	scores->rows = pool->count;
	scores->correlation = correlation(pool->actual, pool->predicted, pool->count);
	scores->mae = errors / count;
	scores->rmse = sqrt(squares / count);
	scores->rrse = pool->mean_squares > 0 ? sqrt(squares / pool->mean_squares) : NAN;
	scores->mean_fault = ct_mean(pool->scratch, faults);
	scores->median_fault = ct_median(pool->scratch, faults);
	scores->baseline_mae = pool->median_errors / count;
}

static void count_choice(struct ct_scores *scores, const char *name)
{
	struct ct_choice *const choices = scores->choices;
	size_t i = 0;

	while (i < scores->choice_count && strcmp(choices[i].name, name))
		i++;
	if (i == CT_CHOICES_MAX)
		return;
	if (i == scores->choice_count)
		memcpy(choices[scores->choice_count++].name, name, strlen(name) + 1);
	for (choices[i].rounds++; i && choices[i].rounds > choices[i - 1].rounds; i--) {
		const struct ct_choice rarer = choices[i - 1];

		choices[i - 1] = choices[i];
		choices[i] = rarer;
	}
}

static void pour(const struct trial *trial, const struct round *round, struct pool *pool,
		 struct ct_scores *scores)
{
	const struct ct_table *const source = trial->test ? trial->test : trial->table;

	for (size_t i = 0; i < round->count; i++) {
		const double actual = round->actual[i];

		pool->mean_squares += (actual - round->mean) * (actual - round->mean);
		pool->median_errors += fabs(actual - round->median);
		pool->actual[pool->count] = actual;
		pool->predicted[pool->count++] = round->predicted[i];
	}
	if (round->unseen_cells && !scores->unseen_cells) {
		scores->unseen_column = ct_table_name(source, round->unseen_column);
		scores->unseen_level =
			ct_table_level(source, round->unseen_column, round->unseen_level);
	}
	scores->unseen_cells += round->unseen_cells;
	if (*round->choice)
		count_choice(scores, round->choice);
}

static int score_rounds(const struct trial *trial, struct ct_scores *scores, struct ct_error *error)
{
	struct pool pool = { 0 };
	size_t count = 0;

	for (size_t i = 0; i < trial->round_count; i++) {
		const struct round *const round = &trial->rounds[i];

		if (round->err)
			return ct_fail(error, round->err, "%s", round->error.message);
		count += round->count;
	}
	if (!count)
		return ct_fail(error, -EDOM, "no held-out row has a target to compare with");
	pool.actual = calloc(3 * count, sizeof(*pool.actual));
	if (!pool.actual)
		return ct_no_memory(error);
	pool.predicted = pool.actual + count;
	pool.scratch = pool.predicted + count;
	*scores = (struct ct_scores){ 0 };
	for (size_t i = 0; i < trial->round_count; i++)
		pour(trial, &trial->rounds[i], &pool, scores);
	score(&pool, scores);
	free(pool.actual);
	return 0;
}

static int guess_constants(struct round *round, const double *targets, size_t rows)
{
	double *const known = calloc(rows, sizeof(*known));
	size_t count = 0;

	if (!known)
		return ct_no_memory(&round->error);
	for (size_t row = 0; row < rows; row++)
		if (!isnan(targets[row]))
			known[count++] = targets[row];
	round->mean = ct_mean(known, count);
	round->median = ct_median(known, count);
	free(known);
	return 0;
}

int ct_score_predictions(const double *actual, const double *predicted, size_t count,
			 struct ct_scores *scores, struct ct_error *error)
{
	double *const values = calloc(2 * count + 1, sizeof(*values));
	struct round round = { .actual = values };
	const struct trial trial = { .rounds = &round, .round_count = 1 };
	int err;

	if (!values)
		return ct_no_memory(error);
	round.predicted = values + count;
	for (size_t i = 0; i < count; i++) {
		round.actual[round.count] = actual[i];
		round.predicted[round.count] = predicted[i];
		round.count += !isnan(actual[i]);
	}
	if (round.count)
		round.err = guess_constants(&round, round.actual, round.count);
	err = score_rounds(&trial, scores, error);
	free(values);
	return err;
}

static int predict_held(struct round *round, const struct ct_model *model,
			const struct ct_table *test)
{
	const size_t rows = ct_table_rows(test);
	struct ct_unseen unseen = { 0 };
	size_t target;
	int err = ct_table_match(test, ct_model_target(model), &target, &round->error);

	round->actual = calloc(rows + 1, sizeof(*round->actual));
	round->predicted = calloc(rows + 1, sizeof(*round->predicted));
	if (!round->actual || !round->predicted)
		return ct_no_memory(&round->error);
	if (!err)
		err = ct_model_apply(model, test, round->predicted, &unseen, &round->error);
	for (size_t row = 0; !err && row < rows; row++) {
		round->actual[round->count] = ct_table_cells(test, target)[row];
		round->predicted[round->count] = round->predicted[row];
		round->count += !isnan(round->actual[round->count]);
	}
	round->unseen_cells = unseen.cells;
	if (unseen.cells) {
		round->unseen_column = ct_table_find(test, unseen.column);
		round->unseen_level = ct_table_find_level(test, round->unseen_column, unseen.level);
	}
	return err;
}

static int play(const struct trial *trial, struct round *round, const struct ct_table *train,
		const struct ct_table *test)
{
	struct ct_model *model;
	int err = ct_model_fit(train, &trial->options, &model, &round->error);

	if (err)
		return err;
	ct_model_choice(model, round->choice);
	err = predict_held(round, model, test);
	ct_model_free(model);
	return err ? err
		   : guess_constants(round, ct_table_cells(train, trial->target),
				     ct_table_rows(train));
}

static bool has_target(const struct trial *trial, size_t row)
{
	return !isnan(ct_table_cells(trial->table, trial->target)[row]);
}

static void mark_held(const struct trial *trial, size_t index, bool *held)
{
	const struct ct_table *const table = trial->table;

	for (size_t row = 0; trial->folds && row < ct_table_rows(table); row++)
		held[row] = has_target(trial, row) && trial->folds[row] == index;
	for (size_t i = 0; i < trial->column_count; i++) {
		const double *const cells = ct_table_cells(table, trial->columns[i]);
		const double level = (double)ct_table_find_level(table, trial->columns[i],
								 trial->rounds[index].group);

		for (size_t row = 0; row < ct_table_rows(table); row++)
			held[row] |= cells[row] == level;
	}
}

static int play_held(const struct trial *trial, struct round *round, const bool *held)
{
	struct ct_table *train = NULL, *test = NULL;
	size_t tested = 0, learned = 0;
	int err;

	for (size_t row = 0; row < ct_table_rows(trial->table); row++) {
		tested += held[row];
		learned += !held[row] && has_target(trial, row);
	}
	if (!tested)
		return 0;
	if (!learned)
		return ct_fail(
			&round->error, -EINVAL,
			"every row names '%s', so leaving it out leaves nothing to learn from",
			round->group);
	err = ct_table_subset(trial->table, held, false, &train, &round->error);
	if (!err)
		err = ct_table_subset(trial->table, held, true, &test, &round->error);
	if (!err)
		err = play(trial, round, train, test);
	ct_table_free(train);
	ct_table_free(test);
	return err;
}

static int play_round(void *context, size_t index)
{
	const struct trial *const trial = context;
	struct round *const round = &trial->rounds[index];
	bool *held;

	if (trial->test)
		return round->err = play(trial, round, trial->table, trial->test);
	held = calloc(ct_table_rows(trial->table), sizeof(*held));
	if (!held)
		return round->err = ct_no_memory(&round->error);
	mark_held(trial, index, held);
	round->err = play_held(trial, round, held);
	free(held);
	return round->err;
}

static int add_rounds(struct trial *trial, size_t most, struct ct_error *error)
{
	trial->rounds = calloc(most + 1, sizeof(*trial->rounds));
	return trial->rounds ? 0 : ct_no_memory(error);
}

/* Plays the rounds unless err is set, and frees what the trial holds. */
static int conclude(struct trial *trial, int err, struct ct_scores *scores, struct ct_error *error)
{
	const size_t cells = ct_table_rows(trial->table) * ct_table_columns(trial->table);
	unsigned threads = cells > PARALLEL_CELLS_MAX ? 1 : trial->options.threads;

	if (threads > trial->round_count)
		threads = (unsigned)trial->round_count;
	if (threads)
		trial->options.threads /= threads;
	if (!err) {
		ct_parallel(trial->round_count, threads, play_round, trial);
		err = score_rounds(trial, scores, error);
	}
	for (size_t i = 0; trial->rounds && i < trial->round_count; i++) {
		free(trial->rounds[i].actual);
		free(trial->rounds[i].predicted);
	}
	free(trial->rounds);
	free(trial->folds);
	return err;
}

int ct_validate_test(const struct ct_table *train, const struct ct_table *test,
		     const struct ct_fit_options *options, struct ct_scores *scores,
		     struct ct_error *error)
{
	struct trial trial = {
		.table = train, .test = test, .options = *options, .round_count = 1
	};
	size_t target;
	int err = ct_find_target(train, options, &trial.target, error);

	if (!err)
		err = ct_find_target(
			test,
			&(struct ct_fit_options){ .target = ct_table_name(train, trial.target) },
			&target, error);
	if (!err)
		err = add_rounds(&trial, 1, error);
	return conclude(&trial, err, scores, error);
}

static int deal_folds(struct trial *trial, uint32_t *deck, struct ct_error *error)
{
	const size_t folds = trial->round_count;
	struct ct_random random = { trial->options.seed };
	size_t count = 0;

	for (uint32_t row = 0; row < ct_table_rows(trial->table); row++)
		if (has_target(trial, row))
			deck[count++] = row;
	if (folds < 2 || folds > count)
		return ct_fail(error, -EINVAL,
			       "cannot make %zu folds of %zu rows; use from 2 folds to one a row",
			       folds, count);
	ct_random_shuffle(&random, deck, count);
	for (size_t i = 0; i < count; i++)
		trial->folds[deck[i]] = (uint32_t)(i % folds);
	return add_rounds(trial, folds, error);
}

int ct_validate_folds(const struct ct_table *table, size_t folds,
		      const struct ct_fit_options *options, struct ct_scores *scores,
		      struct ct_error *error)
{
	struct trial trial = { .table = table, .options = *options, .round_count = folds };
	uint32_t *const deck = calloc(ct_table_rows(table) + 1, sizeof(*deck));
	int err = ct_find_target(table, options, &trial.target, error);

	trial.folds = calloc(ct_table_rows(table) + 1, sizeof(*trial.folds));
	if (!err)
		err = deck && trial.folds ? deal_folds(&trial, deck, error) : ct_no_memory(error);
	free(deck);
	return conclude(&trial, err, scores, error);
}

static bool named_in(const struct ct_table *table, const size_t *columns, size_t column_count,
		     const char *name)
{
	for (size_t i = 0; i < column_count; i++)
		if (ct_table_find_level(table, columns[i], name) != CT_NOT_FOUND)
			return true;
	return false;
}

int ct_validate_groups(const struct ct_table *table, const size_t *columns, size_t column_count,
		       const struct ct_fit_options *options, struct ct_scores *scores,
		       struct ct_error *error)
{
	struct trial trial = { .table = table,
			       .columns = columns,
			       .column_count = column_count,
			       .options = *options };
	size_t most = 0;
	int err = ct_find_target(table, options, &trial.target, error);

	for (size_t i = 0; i < column_count; i++)
		most += ct_table_levels(table, columns[i]);
	if (!err)
		err = add_rounds(&trial, most, error);
	for (size_t i = 0; !err && i < column_count; i++) {
		for (size_t level = 0; level < ct_table_levels(table, columns[i]); level++) {
			const char *const name = ct_table_level(table, columns[i], level);

			if (!named_in(table, columns, i, name))
				trial.rounds[trial.round_count++].group = name;
		}
	}
	return conclude(&trial, err, scores, error);
}
