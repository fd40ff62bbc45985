/* A ratio of two sums over a long series, such as cycles over instructions, with a confidence
 * interval that allows for neighbouring terms being alike. Its memory is bounded. */
#pragma once

#include <stddef.h>

#include "user/stats/measurement.h"

#define BATCHES_MAX 32
#define BATCHES_TERMS_MIN 6 /* Fewer say nothing about their own spread. */

struct batch {
	double cost, units;
};

/* Starts zeroed. Neighbouring terms are summed into batches, which double as the series grows. */
struct batches {
	struct batch *items;
	size_t count, terms;
	unsigned doublings;
};

void batches_add(struct batches *batches, double cost, double units);
void batches_release(struct batches *batches);

struct batch batches_total(const struct batches *batches);

/* All cost over all units; NAN unless both are above zero. */
double batches_ratio(const struct batches *batches);

/* The ratio that nine batches in ten do not exceed; NAN if none has one. */
double batches_high_ratio(const struct batches *batches);

/* (after - before) / before of the two ratios, with its 95% interval. The interval is NAN if either
 * series has fewer than BATCHES_TERMS_MIN terms. */
struct measurement batches_change(const struct batches *before, const struct batches *after);
