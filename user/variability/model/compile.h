/* From a feature model to decision diagrams, within limits. */
#pragma once

#include "user/variability/model/diagram.h"
#include "user/variability/model/space.h"

#define COMPILE_FEATURES_MAX 16000 /* So that a count fits a long double. */
#define COMPILE_SECONDS_MAX 20     /* Of CPU time. */
#define COMPILE_NODES_MAX 12000000 /* With BuDDy's caches, under 1 GB. */

struct compiled {
	uint32_t *order; /* The feature of each level. */
	struct diagram whole;
	struct diagram concrete; /* It skips the levels of abstract features. */
};

/* The errors are those of space_compile(). */
int compile(const struct feature_model *model, const enum feature_state *forced,
	    struct compiled *out, struct error *error);
void compiled_release(struct compiled *compiled);
