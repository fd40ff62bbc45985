/* What an ordinary trace shows of tenants beside each other, as pairs and mixes to learn from.
 * docs/reference/experiments.md has the rules. */
#pragma once

#include "user/contention/predict/features.h"
#include "user/trace/trace.h"

struct colocation_source {
	const char *path;
	struct trace_reader *reader; /* Read from where it stands. */
	const char *victims;         /* For tenant_matches(). */
};

/* Adds a measured pair for each tenant and each set of neighbours that it had for long enough,
 * named by the set's profiles. It notes what it leaves out; finding none is no error. */
int colocation_observe(const struct colocation_source *source,
		       const struct features_options *options, struct profile_set *set,
		       struct error *error);
