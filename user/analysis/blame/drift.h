/* Finds a lasting change in a tenant's cost that its neighbours do not explain, which makes its
 * profile stale. docs/reference/analysis.md gives the method. */
#pragma once

#include "user/analysis/blame/baseline.h"
#include "user/analysis/blame/lasting.h"
#include "user/base/error.h"

#define DRIFT_SETTLING 60 /* So many intervals tell a tenant's usual cost. */

/* A cost, and the CPUs that others used under the tenant's caches meanwhile. */
struct drift_point {
	double cost, neighbours;
};

/* The CPUs that hardly matter beside neighbours that use so many. */
double neighbours_slack(double neighbours);

/* Starts zeroed. */
struct drift {
	struct drift_point *first; /* Until it has settled. */
	size_t first_count;
	struct drift_point usual; /* Their medians. */
	struct lasting change;    /* The logarithm of the cost over what it should be. */
};

/* alone is the cost that its profile or a baseline trace gives, or NAN. */
void drift_add(struct drift *drift, struct drift_point now, double alone);
void drift_release(struct drift *drift);

/* The lasting change as a fraction: 0 if there is none, NAN while it is too early to say. */
double drift_change(const struct drift *drift);

struct drifter {
	const struct tenant *tenant; /* The reader's. */
	double change;
};

/* The tenants that match the glob and have drifted as of the end of the span, by rising id. Those
 * that have long ceased to run are left out. The profile of each, if it has one, is stale. The
 * caller frees *out. */
int drift_trace(struct trace_reader *reader, struct span span, const struct baselines *baselines,
		const char *glob, struct drifter **out, size_t *count, struct error *error);
