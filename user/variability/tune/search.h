/* Which configuration to measure next, given the runs so far. */
#pragma once

#include "user/variability/model/space.h"

#define SEARCH_RUNS_MAX 1000
#define SEARCH_OPTIONS_MAX 400 /* If more than these vary, all runs are random ones. */

enum search_aim {
	SEARCH_MINIMUM,
	SEARCH_MAXIMUM,
	SEARCH_MODEL, /* Accurate predictions everywhere. */
};

struct search {
	const struct feature_model *model;
	const struct space *space; /* Of that model, with any features forced. */
	enum search_aim aim;
	uint64_t seed;
};

struct search_run {
	const bool *selected; /* It need not be in the space. */
	double value;         /* NAN if the run failed. */
};

/* Fills next with a configuration of the space that no run has had, and returns false if there is
 * none. *estimated_error is the mean fault, as a fraction, with which each run is predicted from
 * the others; NAN while they are too few. Both depend on the arguments alone, so a loop that is
 * resumed goes on as it would have. count is at most SEARCH_RUNS_MAX. */
bool search_next(const struct search *search, const struct search_run *runs, size_t count,
		 bool *next, double *estimated_error, struct error *error);
