/* Who ran where in one interval, by profile, and what a model makes of that for each tenant. Its
 * time grows with tenants times profiles, and not with pairs of tenants. */
#pragma once

#include "user/analysis/blame/timeline.h"

struct company;

struct company *company_new(const struct predictor *predictor);
void company_free(struct company *company);

/* Add all the tenants that ran, and then predict for each. */
void company_add(struct company *company, size_t profile, const struct moment *moment);
struct outlook company_predict(const struct company *company, size_t profile,
			       const struct moment *moment);
