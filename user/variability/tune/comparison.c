#include "user/variability/tune/comparison.h"

#include <math.h>
#include <stdlib.h>

#include "models/stats.h"
#include "user/base/memory.h"

#define FAILED_TRIALS_MAX 3

enum side {
	SIDE_WINNER,
	SIDE_DEFAULT,
	SIDES,
};

void plainest_configuration(const struct space *space, bool *selected)
{
	const size_t count = space_model(space)->feature_count;
	double *const weights = xcalloc(count, sizeof(*weights));

	for (size_t i = 0; i < count; i++) /* The fractions add up to less than one feature. */
		weights[i] = 1 + (double)i / ((double)count * (double)count);
	space_lightest(space, weights, selected);
	free(weights);
}

static struct measurement estimate_ratio(const double *winner, const double *standard, size_t count)
{
	struct trials trials = { .count = count };

	for (size_t i = 0; i < count; i++)
		trials.log_ratios[i] = log(winner[i]) - log(standard[i]);
	return trials_estimate(&trials);
}

/* The estimate goes by ranks, so differences serve as well once its expm1() is undone. They are
 * scaled to at most 1, where that loses nothing. */
static struct measurement estimate_difference(const double *winner, const double *standard,
					      size_t count)
{
	struct trials trials = { .count = count };
	struct measurement scaled;
	double scale = 0;

	for (size_t i = 0; i < count; i++)
		scale = fmax(scale, fabs(winner[i] - standard[i]));
	for (size_t i = 0; i < count && scale > 0; i++)
		trials.log_ratios[i] = (winner[i] - standard[i]) / scale;
	scaled = trials_estimate(&trials);
	return (struct measurement){ scale * log1p(scaled.value), scale * log1p(scaled.low),
				     scale * log1p(scaled.high) };
}

int comparison_run(const struct runner *runner, const bool *winner, const bool *standard,
		   size_t trials, struct comparison *out, struct error *error)
{
	static const char *const names[SIDES] = { "the winner", "the default" };
	const bool *const configurations[SIDES] = { winner, standard };
	double values[SIDES][TRIALS_MAX];
	bool positive = true;
	size_t count = 0;

	for (size_t failed = 0; count < trials && failed < FAILED_TRIALS_MAX;) {
		struct reading reading = { OUTCOME_OK, NAN };

		/* Each goes first in every other trial, so a steady drift favours neither. */
		for (size_t turn = 0; turn < SIDES && reading.outcome == OUTCOME_OK; turn++) {
			const size_t side = (count + turn) % SIDES;
			const int err = runner_measure(runner, names[side], configurations[side], 1,
						       &reading, error);

			if (err)
				return err;
			values[side][count] = reading.value;
			positive &= !(reading.value <= 0);
		}
		if (reading.outcome == OUTCOME_OK)
			count++;
		else
			failed++;
	}
	out->trials = count;
	out->relative = positive;
	out->change = (positive ? estimate_ratio : estimate_difference)(
		values[SIDE_WINNER], values[SIDE_DEFAULT], count);
	out->winner = ct_median(values[SIDE_WINNER], count);
	out->standard = ct_median(values[SIDE_DEFAULT], count);
	return 0;
}
