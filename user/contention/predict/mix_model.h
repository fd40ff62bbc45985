/* What a model predicts for a victim beside any set of aggressors. The model knows pairs. Each pair
 * gives a pressure, which is never negative; the pressures on a victim add up, and its degradation
 * rises with their sum. So the order of a mix does not matter, a larger mix never predicts less,
 * and a search may keep running sums. docs/reference/placement.md has the formula. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "user/base/error.h"
#include "user/contention/predict/mixing.h"
#include "user/contention/profiles/profile_set.h"

/* Never changes once it is open, so requests may share it. */
struct mix_model {
	struct ct_model *model;
	char *model_path;
	struct mix_input *inputs;
	size_t input_count;
	struct mixing mixing;
	struct conditions conditions; /* The model's, completed by the source. */
	bool mix_host_types;
	struct profile_set set; /* An id is a position among its profiles. */
	double *values;         /* input_count of them for each profile. */
};

/* Borrowed for the call only. */
struct mix_model_source {
	const char *model;     /* Its file. */
	const char *profiles;  /* A table of them; NULL: the store. */
	const char *store;     /* As store_open() takes it. */
	const char *host_type; /* That the model and the profiles must be for; NULL: the model's. */
	bool mix_host_types;
};

/* Reads all that it needs, and keeps no file open. */
int mix_model_open(const struct mix_model_source *source, struct mix_model **out,
		   struct error *error);
void mix_model_close(struct mix_model *mix_model); /* Accepts NULL. */

/* As profile_set_match(). Start *conditions as a plain copy of the model's, and pass it
 * to every look-up of one prediction. */
int mix_model_find(const struct mix_model *mix_model, const char *name,
		   struct conditions *conditions, size_t *id, struct error *error);

struct mix_model_pair {
	size_t victim, aggressor; /* From mix_model_find(). They may be equal: two VMs of a type. */
};

/* Writes one pressure a pair. Many pairs a call are faster than one, and take no more memory. */
int mix_model_pressures(const struct mix_model *mix_model, const struct mix_model_pair *pairs,
			size_t count, double *pressures, struct error *error);

/* The degradation under a sum of pressures; 0 under none. */
double mix_model_degradation(const struct mix_model *mix_model, double pressure);

/* Both steps, for one victim. */
int mix_model_mix(const struct mix_model *mix_model, size_t victim, const size_t *aggressors,
		  size_t count, double *degradation, struct error *error);

enum mix_model_role {
	ROLE_VICTIM,
	ROLE_AGGRESSOR,
};

/* An input of the model, and what the training rows held of it. */
struct mix_model_outlier {
	const char *probe;
	double value;     /* NAN: the profile lacks it. */
	double low, high; /* NAN: the model does not say. */
};

/* Whether a profile in this role lies outside the training data, so that its predictions are
 * extrapolated. If so, *outlier, which may be NULL, gets the input that is furthest out. */
bool mix_model_outside(const struct mix_model *mix_model, size_t id, enum mix_model_role role,
		       struct mix_model_outlier *outlier);
