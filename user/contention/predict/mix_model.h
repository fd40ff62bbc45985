/* What a model predicts for a victim beside any set of aggressors. The model knows pairs. Each pair
 * gives a pressure, which is never negative; the pressures on a victim add up, and its degradation
 * rises with their sum. So the order of a mix does not matter, a larger mix never predicts less,
 * and a search may keep running sums. docs/placement.md has the formula. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "user/contention/profiles/profile.h"
#include "user/host/tenant_map.h"

struct forecast;

/* Borrowed for the call only. */
struct forecast_source {
	const char *model;     /* Its file. */
	const char *profiles;  /* A table as findings_read_profiles() takes it; NULL: the store. */
	const char *store;     /* As store_open() takes it. */
	const char *host_type; /* That the model and the profiles must be for; NULL: the model's. */
	bool mix_host_types;
};

/* Reads all that it needs, and keeps no file open. */
int forecast_open(const struct forecast_source *source, struct forecast **out);
void forecast_close(struct forecast *forecast); /* Accepts NULL. */

/* The model's, completed by the source and by the profiles found so far. */
const struct conditions *forecast_conditions(const struct forecast *forecast);

const struct tenant_map *forecast_map(const struct forecast *forecast); /* The store's. */

/* Profiles are known by an id below this count. */
size_t forecast_profile_count(const struct forecast *forecast);

/* Whether forecast_find() would succeed. Says nothing. */
bool forecast_has(const struct forecast *forecast, const char *name);

/* Finds the profile that fits the conditions: that of this name, else the one that the store's map
 * gives a tenant so named. Says why if there is none. */
int forecast_find(struct forecast *forecast, const char *name, size_t *id);
const struct profile *forecast_profile(const struct forecast *forecast, size_t id);

struct forecast_pair {
	size_t victim, aggressor; /* From forecast_find(). They may be equal: two VMs of a type. */
};

/* Writes one pressure a pair. Many pairs a call are faster than one, and take no more memory. */
int forecast_pressures(const struct forecast *forecast, const struct forecast_pair *pairs,
		       size_t count, double *pressures);

/* The degradation under a sum of pressures; 0 under none. */
double forecast_degradation(const struct forecast *forecast, double pressure);

/* Both steps, for one victim. */
int forecast_mix(const struct forecast *forecast, size_t victim, const size_t *aggressors,
		 size_t count, double *degradation);

enum forecast_role {
	ROLE_VICTIM,
	ROLE_AGGRESSOR,
};

/* An input of the model, and what the training rows held of it. */
struct forecast_outlier {
	const char *probe;
	double value;     /* NAN: the profile lacks it. */
	double low, high; /* NAN: the model does not say. */
};

/* Whether a profile in this role lies outside the training data, so that its predictions are
 * extrapolated. If so, *outlier, which may be NULL, gets the input that is furthest out. */
bool forecast_outside(const struct forecast *forecast, size_t id, enum forecast_role role,
		      struct forecast_outlier *outlier);

/* The most aggressors in any training row. More than that are extrapolated. */
size_t forecast_largest_mix(const struct forecast *forecast);
