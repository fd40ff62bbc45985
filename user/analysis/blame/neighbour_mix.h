/* Who ran where in one interval, by profile, and what a model makes of that for each tenant. Its
 * time grows with tenants times profiles, and not with pairs of tenants. */
#pragma once

#include "user/analysis/blame/history.h"
#include "user/analysis/blame/predictor.h"

/* What the model says of one tenant in one interval. */
struct mix_prediction {
	struct prediction prediction;
	bool partial;
};

struct neighbour_mix;

/* For the latest interval of the history. */
struct neighbour_mix *neighbour_mix_new(const struct predictor *predictor,
					const struct history *history);
void neighbour_mix_free(struct neighbour_mix *neighbours);

/* Add all the tenants that ran, and then predict for each. */
void neighbour_mix_add(struct neighbour_mix *neighbours, size_t profile, const struct point *point);
struct mix_prediction neighbour_mix_predict(const struct neighbour_mix *neighbours, size_t profile,
					    const struct point *point);
