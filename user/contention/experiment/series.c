#include "user/contention/experiment/series.h"

#include "user/contention/experiment/schedule.h"

#define PROGRESS_EVERY_NS (3 * NS_PER_S)

void series_add_stressors(struct series *series, struct participant pattern)
{
	for (enum stressor i = 0; i < STRESSOR_COUNT; i++) {
		pattern.name = stressor_name(i);
		pattern.stressor = i;
		series->neighbours[i] = pattern;
	}
	series->neighbour_count = STRESSOR_COUNT;
}

static int run_trial(const struct series *series, const struct trial *trial, double *spread)
{
	const struct participant pair[] = { series->subject, series->neighbours[trial->neighbour] };
	const enum sides first = trial->subject_first ? SIDES_SUBJECT : SIDES_NEIGHBOUR;
	int err = trial->shares_first ? 0 : series->run_phase(series->context, pair, first);

	if (!err)
		err = series->run_phase(series->context, pair, SIDES_BOTH);
	if (!err)
		err = series->run_phase(series->context, pair, SIDES_BOTH ^ first);
	return err ? err : series->end_trial(series->context, pair, trial->last, spread);
}

int series_run(const struct series *series, struct error *error)
{
	struct schedule schedule = { .count = series->neighbour_count,
				     .budget_ns = series->budget_ns };
	int64_t noted_ns = monotonic_ns();
	struct trial trial;
	int err = 0;

	while (!err && schedule_next(&schedule, &trial)) {
		const int64_t start_ns = monotonic_ns();
		double spread = 0;

		if (start_ns - noted_ns >= PROGRESS_EVERY_NS) {
			note(error, "  %s: %.0f%% done", series->subject.name,
			     100 * schedule_progress(&schedule));
			noted_ns = start_ns;
		}
		err = run_trial(series, &trial, &spread);
		schedule_report(&schedule, monotonic_ns() - start_ns, spread);
	}
	return err;
}
