/* From trials to a degradation. A trial gives log(cost together / cost alone) of two neighbouring
 * phases: the host's speed cancels, and what is left of its noise is symmetric. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "user/stats/measurement.h"

#define CONFIDENCE 0.95
#define TRIALS_MIN 6   /* Fewer cannot reach that confidence without assuming a distribution. */
#define TRIALS_MAX 400 /* The work of an estimate grows with the cube. */

struct trials {
	double log_ratios[TRIALS_MAX];
	size_t count;
};

/* The Hodges-Lehmann estimate with the exact interval of Wilcoxon's signed-rank test. The interval
 * is unknown below TRIALS_MIN trials, and the value too with none. */
struct measurement trials_estimate(const struct trials *trials);

/* The mean distance between two trials, to which the interval's width is proportional; 0 with
 * fewer than two. */
double trials_spread(const struct trials *trials);

/* The same estimate from at most TRIALS_MAX pairs of values: of a / b - 1 if all are above zero,
 * which sets *relative, and otherwise of a - b. */
struct measurement trials_change(const double *a, const double *b, size_t count, bool *relative);

/* The lower end of Student's one-sided interval for the mean of two or more values. */
double trials_least_mean(const double *values, size_t count);
