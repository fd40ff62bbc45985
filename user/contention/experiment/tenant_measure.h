/* Profiles and pairs of running tenants. Each takes an experiment that has just been opened. After
 * a dry run they leave their results alone. */
#pragma once

#include "user/contention/experiment/tenant_experiment.h"

/* Of the experiment's one tenant, which the profile serves from then on. The caller frees *out. */
int tenant_measure_profile(struct tenant_experiment *experiment, const char *name,
			   struct profile **out);

/* Measures the missing pairs among the experiment's tenants, under the names of the profiles that
 * serve them. *out gets all of their pairs, for pairs_free() even after an error. */
int tenant_measure_pairs(struct tenant_experiment *experiment, struct pair **out, size_t *count);

/* One profile for all the tenants at once. If the experiment names none, they are every busy VM,
 * container, pod, job and service. The caller frees *out. */
int whole_host_measure(struct tenant_experiment *experiment, const char *name,
		       struct profile **out);
