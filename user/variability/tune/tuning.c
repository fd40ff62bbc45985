#include "user/variability/tune/tuning.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "models/stats.h"
#include "user/base/clock.h"
#include "user/base/error.h"
#include "user/base/interrupt.h"
#include "user/base/memory.h"

#define USUAL_RUNS_A_FEATURE 3
#define RUNS_LEAST 10

static size_t runs_for(const struct space *space, size_t runs_a_feature)
{
	size_t runs = 0;

	for (size_t i = 0; i < space_model(space)->feature_count; i++)
		runs += space_varies(space, i) ? runs_a_feature : 0;
	return MIN(MAX(runs, RUNS_LEAST), SEARCH_RUNS_MAX);
}

size_t tuning_usual_runs(const struct space *space)
{
	return runs_for(space, USUAL_RUNS_A_FEATURE);
}

/* A handful of runs can agree by luck, so it takes as many as Guo's first sample has. */
static bool is_accurate(const struct tuning *tuning, double error)
{
	size_t measured = 0;

	for (size_t i = 0; i < tuning->journal->count; i++)
		measured += tuning->journal->outcomes[i] == OUTCOME_OK;
	return error <= tuning->error && measured >= runs_for(tuning->search.space, 1);
}

/* False if either is NAN. */
static bool is_better(const struct tuning *tuning, double value, double other)
{
	return tuning->maximize ? value > other : value < other;
}

static bool ranks_above(const struct tuning *tuning, const struct search_run *run,
			const struct search_run *other)
{
	return run->value == other->value ? run < other
					  : is_better(tuning, run->value, other->value);
}

/* The best of the first runs that ranks below one of them, or of all if that is NULL. An earlier
 * session may have run what is now forced out. */
static const struct search_run *best_below(const struct tuning *tuning, size_t count,
					   const struct search_run *above)
{
	const struct search_run *best = NULL;

	for (size_t i = 0; i < count; i++) {
		const struct search_run *const run = &tuning->journal->runs[i];

		if (!isnan(run->value) && (!above || ranks_above(tuning, above, run)) &&
		    (!best || ranks_above(tuning, run, best)) &&
		    space_contains(tuning->search.space, run->selected))
			best = run;
	}
	return best;
}

static const struct search_run *best_of(const struct tuning *tuning, size_t count)
{
	return best_below(tuning, count, NULL);
}

static void say_run(const struct tuning *tuning, double estimated_error, struct error *error)
{
	const struct journal *const journal = tuning->journal;
	const struct search_run *const run = &journal->runs[journal->count - 1];
	char *const configuration = configuration_text(journal->model, run->selected);
	char *const value = isnan(run->value)
				    ? xstrdup(outcome_name(journal->outcomes[journal->count - 1]))
				    : xasprintf("%.4g", run->value);
	char *const fault = isnan(estimated_error)
				    ? xstrdup("")
				    : xasprintf("model off by %.1f%%", 100 * estimated_error);

	note(error, "%3zu/%zu %9s %-4s  %-19s  %s", journal->count, tuning->runs, value,
	     best_of(tuning, journal->count) == run ? "best" : "", fault, configuration);
	free(fault);
	free(value);
	free(configuration);
}

static int measure_next(const struct tuning *tuning, const bool *next, struct error *error)
{
	char *const name = xasprintf("run %zu", tuning->journal->count + 1);
	struct reading reading;
	const int err =
		runner_measure(&tuning->runner, name, next, tuning->repeats, &reading, error);

	free(name);
	return err ? err
		   : journal_add(tuning->journal, next, reading.outcome, reading.value, error);
}

static bool must_stop(const struct tuning *tuning, bool more, double error, int64_t elapsed_ns,
		      enum stop *why)
{
	if (!more)
		*why = STOP_EXHAUSTED;
	else if (is_accurate(tuning, error))
		*why = STOP_ERROR;
	else if (tuning->journal->count >= tuning->runs)
		*why = STOP_RUNS;
	else if (tuning->duration_ns && elapsed_ns >= tuning->duration_ns)
		*why = STOP_DURATION;
	else
		return false;
	return true;
}

/* errors is by the number of runs, and lacks those of an earlier session. */
static void draw_curve(const struct tuning *tuning, const double *errors, size_t resumed,
		       bool *scratch, struct tuned *tuned, struct error *error)
{
	const size_t count = tuning->journal->count;

	tuned->point_count = MIN(count, CURVE_POINTS_MAX);
	for (size_t i = 0; i < tuned->point_count; i++) {
		const size_t runs = (i + 1) * count / tuned->point_count;
		const struct search_run *const best = best_of(tuning, runs);
		struct curve_point *const point = &tuned->curve[i];

		*point = (struct curve_point){ runs, best ? best->value : NAN, errors[runs] };
		if (runs < resumed)
			search_next(&tuning->search, tuning->journal->runs, runs, scratch,
				    &point->error, error);
	}
}

int tuning_run(const struct tuning *tuning, struct tuned *out, struct error *error)
{
	const struct journal *const journal = tuning->journal;
	const size_t resumed = journal->count;
	bool *const next = xcalloc(journal->model->feature_count, sizeof(*next));
	double *const errors = xcalloc(SEARCH_RUNS_MAX + 1, sizeof(*errors));
	int64_t start_ns = 0;
	int err = 0;

	while (!err) {
		double *const estimated_error = &errors[journal->count];
		const bool more = search_next(&tuning->search, journal->runs, journal->count, next,
					      estimated_error, error);

		if (journal->count > resumed)
			say_run(tuning, *estimated_error, error);
		if (must_stop(tuning, more, *estimated_error,
			      start_ns ? monotonic_ns() - start_ns : 0, &out->stop))
			break;
		if (!start_ns)
			start_ns = monotonic_ns();
		err = interrupted() ? -EINTR : measure_next(tuning, next, error);
	}
	if (!err) {
		out->winner = best_of(tuning, journal->count);
		draw_curve(tuning, errors, resumed, next, out, error);
	}
	free(errors);
	free(next);
	return err;
}

struct finalist {
	const struct search_run *run;
	double values[PLAY_OFF_ROUNDS];
	bool failed;
};

static int play(const struct tuning *tuning, struct finalist *finalist, size_t round,
		struct error *error)
{
	char *const name = xasprintf("run %td, again", finalist->run - tuning->journal->runs + 1);
	struct reading reading;
	const int err =
		runner_measure(&tuning->runner, name, finalist->run->selected, 1, &reading, error);

	finalist->values[round] = reading.value;
	finalist->failed = reading.outcome != OUTCOME_OK;
	free(name);
	return err;
}

int tuning_play_off(const struct tuning *tuning, struct tuned *tuned, struct error *error)
{
	struct finalist finalists[FINALISTS_MAX];
	double best = NAN;
	size_t count = 0;
	int err = 0;

	for (const struct search_run *run = tuned->winner; run && count < FINALISTS_MAX;
	     run = best_below(tuning, tuning->journal->count, run))
		finalists[count++] = (struct finalist){ .run = run };
	if (count < 2)
		return 0;
	note(error, "measuring the best %zu again, %d times each", count, PLAY_OFF_ROUNDS);
	for (size_t turn = 0; turn < PLAY_OFF_ROUNDS * count && !err; turn++)
		if (!finalists[turn % count].failed)
			err = play(tuning, &finalists[turn % count], turn / count, error);
	for (size_t i = 0; i < count && !err; i++) {
		const double median =
			finalists[i].failed ? NAN : ct_median(finalists[i].values, PLAY_OFF_ROUNDS);

		if (!isnan(median) && (isnan(best) || is_better(tuning, median, best))) {
			best = median;
			tuned->winner = finalists[i].run;
		}
	}
	return err;
}
