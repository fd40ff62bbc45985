/* The winner against the default, measured anew, since the values that made it win flatter it. */
#pragma once

#include "user/stats/trials.h"
#include "user/variability/tune/runner.h"

struct comparison {
	size_t trials;           /* Pairs of runs in which both succeeded. */
	double winner, standard; /* The medians; NAN without trials. */

	/* winner / default - 1 if all values are above zero, and otherwise winner - default. */
	struct measurement change;
	bool relative;
};

/* The default, unless the user names one: the fewest features, and among those the earliest. */
void plainest_configuration(const struct space *space, bool *selected);

/* trials is at most TRIALS_MAX. */
int comparison_run(const struct runner *runner, const bool *winner, const bool *standard,
		   size_t trials, struct comparison *out, struct error *error);
