/* Profiles and pairs of running tenants. Each takes a visit that has just been opened. After a dry
 * run they leave their results alone. */
#pragma once

#include "user/contention/experiment/tenant_experiment.h"

/* Of the visit's one tenant, which the profile serves from then on. The caller frees *out. */
int measure_live_profile(struct visit *visit, const char *name, struct profile **out);

/* Measures the missing pairs among the visit's tenants, under the names of the profiles that serve
 * them. *out gets all of their pairs, for pairs_free() even after an error. */
int measure_live_pairs(struct visit *visit, struct pair **out, size_t *count);
