#include "user/variability/tune/comparison.h"

#include <math.h>
#include <stdlib.h>

#include "models/stats.h"
#include "user/base/memory.h"

#define FAILED_TRIALS_MAX 3

enum compared {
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

int comparison_run(const struct runner *runner, const bool *winner, const bool *standard,
		   size_t trials, struct comparison *out, struct error *error)
{
	static const char *const names[SIDES] = { "the winner", "the default" };
	const bool *const configurations[SIDES] = { winner, standard };
	double values[SIDES][TRIALS_MAX];
	size_t count = 0;

	for (size_t failed = 0; count < trials && failed < FAILED_TRIALS_MAX;) {
		struct run_result result = { OUTCOME_OK, NAN };

		/* Each goes first in every other trial, so a steady drift favours neither. */
		for (size_t turn = 0; turn < SIDES && result.outcome == OUTCOME_OK; turn++) {
			const size_t side = (count + turn) % SIDES;
			const int err = runner_measure(runner, names[side], configurations[side], 1,
						       &result, error);

			if (err)
				return err;
			values[side][count] = result.value;
		}
		if (result.outcome == OUTCOME_OK)
			count++;
		else
			failed++;
	}
	out->trials = count;
	out->change =
		trials_change(values[SIDE_WINNER], values[SIDE_DEFAULT], count, &out->relative);
	out->winner = ct_median(values[SIDE_WINNER], count);
	out->standard = ct_median(values[SIDE_DEFAULT], count);
	return 0;
}
