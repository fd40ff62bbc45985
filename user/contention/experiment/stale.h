/* From tenants that have drifted to new profiles. */
#pragma once

#include "user/analysis/blame/drift.h"
#include "user/contention/experiment/tenant_measure.h"

struct stale_profile {
	const struct drifter *drifter;
	char *name; /* Of the new profile. */
	enum sharing sharing;
	unsigned width;
	const char *outcome; /* "not tried", "profiled" or "failed". */
};

struct stale_list {
	const struct drifter *drifters;
	size_t drifter_count;
	const char *host_type;
	enum sharing sharing; /* Only profiles of this one, unless it is SHARING_DEFAULT. */
	struct stale_profile *profiles;
	size_t count;
};

/* Adds a profile for each drifter and sharing that the store has one for. Release the list even
 * after an error. */
int stale_find(struct stale_list *list, struct store *store, struct error *error);
void stale_release(struct stale_list *list);

/* Measures each again, with the count of work of the options' first target, and drops its pairs.
 * One tenant's failure does not hold up the others, but an interrupt or a bystander does. */
int stale_renew(const struct stale_list *list, const struct tenant_experiment_options *options,
		struct error *error);
