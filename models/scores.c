#include "models/scores.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "models/error.h"
#include "models/stats.h"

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

static void pour(const struct ct_round *round, struct pool *pool, struct ct_scores *scores)
{
	for (size_t i = 0; i < round->count; i++) {
		const double actual = round->actual[i];

		pool->mean_squares += (actual - round->mean) * (actual - round->mean);
		pool->median_errors += fabs(actual - round->median);
		pool->actual[pool->count] = actual;
		pool->predicted[pool->count++] = round->predicted[i];
	}
	if (round->unseen_cells && !scores->unseen_cells) {
		scores->unseen_column = round->unseen_column;
		scores->unseen_level = round->unseen_level;
	}
	scores->unseen_cells += round->unseen_cells;
	if (*round->choice)
		count_choice(scores, round->choice);
}

int ct_score_rounds(const struct ct_round *rounds, size_t round_count, struct ct_scores *scores,
		    struct ct_error *error)
{
	struct pool pool = { 0 };
	size_t count = 0;

	for (size_t i = 0; i < round_count; i++)
		count += rounds[i].count;
	if (!count)
		return ct_fail(error, -EDOM, "no held-out row has a target to compare with");
	pool.actual = calloc(3 * count, sizeof(*pool.actual));
	if (!pool.actual)
		return ct_no_memory(error);
	pool.predicted = pool.actual + count;
	pool.scratch = pool.predicted + count;
	*scores = (struct ct_scores){ 0 };
	for (size_t i = 0; i < round_count; i++)
		pour(&rounds[i], &pool, scores);
	score(&pool, scores);
	free(pool.actual);
	return 0;
}

int ct_round_guess(struct ct_round *round, const double *targets, size_t rows,
		   struct ct_error *error)
{
	double *const known = calloc(rows + 1, sizeof(*known));
	size_t count = 0;

	if (!known)
		return ct_no_memory(error);
	for (size_t row = 0; row < rows; row++)
		if (!isnan(targets[row]))
			known[count++] = targets[row];
	round->mean = ct_mean(known, count);
	round->median = ct_median(known, count);
	free(known);
	return 0;
}

int ct_round_keep(struct ct_round *round, const double *actual, const double *predicted,
		  size_t rows, struct ct_error *error)
{
	round->actual = calloc(rows + 1, sizeof(*round->actual));
	round->predicted = calloc(rows + 1, sizeof(*round->predicted));
	if (!round->actual || !round->predicted)
		return ct_no_memory(error);
	for (size_t row = 0; row < rows; row++) {
		round->actual[round->count] = actual[row];
		round->predicted[round->count] = predicted[row];
		round->count += !isnan(actual[row]);
	}
	return 0;
}

void ct_round_release(struct ct_round *round)
{
	free(round->actual);
	free(round->predicted);
}

int ct_score_predictions(const double *actual, const double *predicted, size_t count,
			 struct ct_scores *scores, struct ct_error *error)
{
	struct ct_round round = { 0 };
	int err = ct_round_keep(&round, actual, predicted, count, error);

	if (!err)
		err = ct_round_guess(&round, actual, count, error);
	if (!err)
		err = ct_score_rounds(&round, 1, scores, error);
	ct_round_release(&round);
	return err;
}
