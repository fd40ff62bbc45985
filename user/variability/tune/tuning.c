#include "user/variability/tune/tuning.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "models/stats.h"
#include "user/base/clock.h"
#include "user/base/interrupt.h"
#include "user/base/memory.h"

#define USUAL_RUNS_A_FEATURE 3
#define RUNS_LEAST 10
#define FINALISTS_MAX 4
#define FINAL_ROUNDS 3

static size_t runs_for(const struct space *space, size_t runs_a_feature)
{
	size_t runs = 0;

	for (size_t i = 0; i < space->model->feature_count; i++)
		runs += space_varies(space, i) ? runs_a_feature : 0;
	return MIN(MAX(runs, RUNS_LEAST), SEARCH_RUNS_MAX);
}

/* A handful of runs can agree by luck, so it takes as many as Guo's first sample has. */
static bool is_accurate(const struct tuning *tuning, double error)
{
	size_t measured = 0;

	for (size_t i = 0; i < tuning->journal.count; i++)
		measured += tuning->journal.outcomes[i] == OUTCOME_OK;
	return error <= tuning->options->error && measured >= runs_for(tuning->search.space, 1);
}

/* False if either is NAN. */
static bool is_better(const struct tuning *tuning, double value, double other)
{
	return tuning->options->maximize ? value > other : value < other;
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
		const struct search_run *const run = &tuning->journal.runs[i];

		if (!isnan(run->value) && (!above || ranks_above(tuning, above, run)) &&
		    (!best || ranks_above(tuning, run, best)) &&
		    space_contains(tuning->search.space, run->selected))
			best = run;
	}
	return best;
}

static void note_run(const struct tuning *tuning, double estimated_error)
{
	const struct journal *const journal = &tuning->journal;
	const struct search_run *const run = &journal->runs[journal->count - 1];
	char *const configuration = configuration_text(journal->model, run->selected);
	char *const value = isnan(run->value)
				    ? xstrdup(outcome_name(journal->outcomes[journal->count - 1]))
				    : xasprintf("%.4g", run->value);
	char *const fault = isnan(estimated_error)
				    ? xstrdup("")
				    : xasprintf("model off by %.1f%%", 100 * estimated_error);

	note(tuning->error, "%3zu/%zu %9s %-4s  %-19s  %s", journal->count, tuning->runs, value,
	     best_below(tuning, journal->count, NULL) == run ? "best" : "", fault, configuration);
	free(fault);
	free(value);
	free(configuration);
}

static int measure_next(struct tuning *tuning, const bool *next)
{
	struct journal *const journal = &tuning->journal;
	char *const name = xasprintf("run %zu", journal->count + 1);
	struct run_result result;
	const int err =
		runner_measure(&tuning->runner, name, next, tuning->options->repeats, &result);

	free(name);
	return err ? err : journal_add(journal, next, result.outcome, result.value, tuning->error);
}

static bool must_stop(const struct tuning *tuning, bool more, double error, int64_t elapsed_ns,
		      enum stop *why)
{
	if (!more)
		*why = STOP_EXHAUSTED;
	else if (is_accurate(tuning, error))
		*why = STOP_ERROR;
	else if (tuning->journal.count >= tuning->runs)
		*why = STOP_RUNS;
	else if (tuning->options->duration_ns && elapsed_ns >= tuning->options->duration_ns)
		*why = STOP_DURATION;
	else
		return false;
	return true;
}

/* errors is by the number of runs, and lacks those of an earlier session. */
static void draw_curve(struct tuning *tuning, const double *errors, size_t resumed, bool *scratch)
{
	const size_t count = tuning->journal.count;

	tuning->point_count = MIN(count, CURVE_POINTS_MAX);
	for (size_t i = 0; i < tuning->point_count; i++) {
		const size_t runs = (i + 1) * count / tuning->point_count;
		const struct search_run *const best = best_below(tuning, runs, NULL);
		struct curve_point *const point = &tuning->curve[i];

		*point = (struct curve_point){ runs, best ? best->value : NAN, errors[runs] };
		if (runs < resumed)
			search_next(&tuning->search, tuning->journal.runs, runs, scratch,
				    &point->error, tuning->error);
	}
}

static int search_and_measure(struct tuning *tuning)
{
	const struct journal *const journal = &tuning->journal;
	const size_t resumed = journal->count;
	bool *const next = xcalloc(journal->model->feature_count, sizeof(*next));
	double *const errors = xcalloc(SEARCH_RUNS_MAX + 1, sizeof(*errors));
	int64_t start_ns = 0;
	int err = 0;

	while (!err) {
		double *const estimated_error = &errors[journal->count];
		const bool more = search_next(&tuning->search, journal->runs, journal->count, next,
					      estimated_error, tuning->error);

		if (journal->count > resumed)
			note_run(tuning, *estimated_error);
		if (must_stop(tuning, more, *estimated_error,
			      start_ns ? monotonic_ns() - start_ns : 0, &tuning->stop))
			break;
		if (!start_ns)
			start_ns = monotonic_ns();
		err = interrupted() ? -EINTR : measure_next(tuning, next);
	}
	if (!err) {
		tuning->winner = best_below(tuning, journal->count, NULL);
		draw_curve(tuning, errors, resumed, next);
	}
	free(errors);
	free(next);
	return err;
}

struct finalist {
	const struct search_run *run;
	double values[FINAL_ROUNDS];
	bool failed;
};

static int remeasure(const struct tuning *tuning, struct finalist *finalist, size_t round)
{
	char *const name = xasprintf("run %td, again", finalist->run - tuning->journal.runs + 1);
	struct run_result result;
	const int err = runner_measure(&tuning->runner, name, finalist->run->selected, 1, &result);

	finalist->values[round] = result.value;
	finalist->failed = result.outcome != OUTCOME_OK;
	free(name);
	return err;
}

/* On a noisy host the best run may be merely the luckiest. This measures the best few again, in
 * turns, and makes the one with the best median the winner. */
static int remeasure_best(struct tuning *tuning)
{
	struct finalist finalists[FINALISTS_MAX];
	double best = NAN;
	size_t count = 0;
	int err = 0;

	for (const struct search_run *run = tuning->winner; run && count < FINALISTS_MAX;
	     run = best_below(tuning, tuning->journal.count, run))
		finalists[count++] = (struct finalist){ .run = run };
	if (count < 2)
		return 0;
	note(tuning->error, "measuring the best %zu again, %d times each", count, FINAL_ROUNDS);
	for (size_t turn = 0; turn < FINAL_ROUNDS * count && !err; turn++)
		if (!finalists[turn % count].failed)
			err = remeasure(tuning, &finalists[turn % count], turn / count);
	for (size_t i = 0; i < count && !err; i++) {
		const double median =
			finalists[i].failed ? NAN : ct_median(finalists[i].values, FINAL_ROUNDS);

		if (!isnan(median) && (isnan(best) || is_better(tuning, median, best))) {
			best = median;
			tuning->winner = finalists[i].run;
		}
	}
	return err;
}

static int find_winner(struct tuning *tuning)
{
	const struct tuning_options *const options = tuning->options;
	int err;

	if (tuning->journal.count)
		note(tuning->error, "resuming after run %zu of %s", tuning->journal.count,
		     options->journal);
	err = search_and_measure(tuning);
	if (!err && !tuning->winner)
		return fail(tuning->error, -ECHILD,
			    "no run succeeded; see with %s what is run, mend it, and remove %s",
			    setting_name(tuning->error, SETTING_DRY_RUN), options->journal);
	if (err || !options->trials)
		return err;
	err = remeasure_best(tuning);
	if (err || !configurations_differ(tuning->search.model, tuning->winner->selected,
					  tuning->standard))
		return err;
	note(tuning->error, "measuring the winner against the default, %" PRIu64 " times each",
	     options->trials);
	tuning->compared = true;
	return comparison_run(&tuning->runner, tuning->winner->selected, tuning->standard,
			      options->trials, &tuning->comparison);
}

int tuning_run(struct tuning *tuning)
{
	const struct tuning_options *const options = tuning->options;
	int err, saved = 0, restored;

	interrupt_catch();
	err = journal_check_writable(&tuning->journal, tuning->error);
	if (!err)
		err = measurer_open(&options->measurer, &tuning->runner.measurer, tuning->error);
	if (!err)
		err = rendered_file_open(options->invocation.rendered, &tuning->rendered,
					 tuning->error);
	if (err)
		return err;
	err = find_winner(tuning);
	tuning->finished = !err;
	if (err == -EINTR)
		error_add(tuning->error,
			  "interrupted; the finished runs are in %s, and the same command does the "
			  "rest",
			  options->journal);
	if (tuning->journal.fingerprint.narrowed)
		saved = journal_save(&tuning->journal, tuning->error);
	restored = rendered_file_close(&tuning->rendered);
	if (!err)
		err = saved;
	return err ? err : restored;
}

uint64_t tuning_starts_left(const struct tuning *tuning)
{
	const uint64_t trials = tuning->options->trials;
	const size_t left = tuning->runs - MIN(tuning->journal.count, tuning->runs);

	return left * tuning->options->repeats +
	       (trials ? (uint64_t)FINALISTS_MAX * FINAL_ROUNDS + 2 * trials : 0);
}

bool tuning_next(const struct tuning *tuning, bool *next)
{
	const struct journal *const journal = &tuning->journal;

	return journal->count < tuning->runs &&
	       search_next(&tuning->search, journal->runs, journal->count, next, &(double){ 0 },
			   tuning->error);
}

int tuning_open(const struct tuning_options *options, const struct space *space,
		struct tuning *tuning, struct error *error)
{
	const struct feature_model *const model = space->model;
	const enum search_aim best = options->maximize ? SEARCH_MAXIMUM : SEARCH_MINIMUM;
	struct invocation tried;
	int err = 0;

	*tuning = (struct tuning){
		.options = options,
		.error = error,
		.runs = options->runs ? options->runs : runs_for(space, USUAL_RUNS_A_FEATURE),
		.standard = xcalloc(model->feature_count, sizeof(bool)),
		.search = { model, space, options->for_model ? SEARCH_MODEL : best, options->seed },
		.runner = { model, .limit_ns = options->limit_ns, &tuning->rendered,
			    &tuning->journal.fingerprint, error },
		.journal = { options->journal, model, measure_column(options->measurer.measure),
			     .invocation = &tuning->runner.invocation },
	};
	if (options->standard)
		err = configuration_parse_valid(model, setting_name(error, SETTING_DEFAULT),
						options->standard, tuning->standard, error);
	else
		plainest_configuration(space, tuning->standard);
	if (!err)
		err = invocation_read(&options->invocation, &tuning->runner.invocation, error);
	if (err)
		return err;
	err = invocation_fill(&tuning->runner.invocation, model, tuning->standard, &tried, error);
	invocation_release(&tried);
	tuning->journal.setup = tuning->setup =
		setup_digest(&tuning->runner.invocation, &options->measurer);
	return err ? err : journal_read(&tuning->journal, error);
}

void tuning_close(struct tuning *tuning)
{
	measurer_close(&tuning->runner.measurer);
	journal_close(&tuning->journal);
	invocation_release(&tuning->runner.invocation);
	free(tuning->standard);
	free(tuning->setup);
}
