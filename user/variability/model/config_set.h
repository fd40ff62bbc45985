/* A roster is a sample of a space: configurations without repeats, in the order in which they were
 * added. */
#pragma once

#include "user/base/error.h"
#include "user/variability/model/space.h"

/* Pair-wise coverage takes time and memory by the square of the features that vary. */
#define PAIR_WISE_FEATURES_MAX 2000

/* Start one as { .space = space }. */
struct roster {
	const struct space *space;
	bool **configurations;
	size_t count;
	size_t contained; /* How many of them are in the space. */
	void *index;
};

void roster_release(struct roster *roster);

/* Neither looks at abstract features. roster_add() copies, and says whether it was new. What is
 * added need not be in the space. */
bool roster_has(const struct roster *roster, const bool *selected);
bool roster_add(struct roster *roster, const bool *selected);

/* Adds one configuration, uniformly among those that the roster lacks, and returns it; or NULL if
 * it lacks none. */
const bool *roster_draw(struct roster *roster, struct ct_random *random);

/* Adds a configuration with the fewest features, and for each feature that varies, the nearest
 * one in which that feature is the other way. */
void roster_feature_wise(struct roster *roster);

/* Adds a few configurations, in which each two features are on and off in every way that the
 * space allows. */
int roster_pair_wise(struct roster *roster, struct ct_random *random, struct error *error);
