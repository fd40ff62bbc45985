/* The slope of one series on another, from their changes, as running sums. */
#pragma once

#include "user/stats/measurement.h"

/* How much the first series changes at any time. Starts zeroed. */
struct noise {
	double scale, squares, count;
};

/* Starts zeroed. */
struct effect_sums {
	double score, squares, products;
};

void noise_add(struct noise *noise, double rise);
void effect_add(struct effect_sums *effect, const struct noise *noise, double step, double rise);

/* Whether it is above zero beyond chance. */
bool effect_is_proven(const struct effect_sums *effect, const struct noise *noise);
struct measurement effect_slope(const struct effect_sums *effect, const struct noise *noise);
