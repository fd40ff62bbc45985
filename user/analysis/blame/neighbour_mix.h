/* Who ran where in one interval, by profile, and what a model makes of that for each tenant. Its
 * time grows with tenants times profiles, and not with pairs of tenants. */
#pragma once

#include "user/analysis/blame/timeline.h"

struct neighbour_mix;

struct neighbour_mix *neighbour_mix_new(const struct predictor *predictor);
void neighbour_mix_free(struct neighbour_mix *neighbours);

/* Add all the tenants that ran, and then predict for each. */
void neighbour_mix_add(struct neighbour_mix *neighbours, size_t profile, const struct point *point);
struct mix_prediction neighbour_mix_predict(const struct neighbour_mix *neighbours, size_t profile,
					    const struct point *point);
