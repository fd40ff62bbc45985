/* Which of the limits on a tenant holds it back. */
#pragma once

#include "user/analysis/blame/history.h"

enum resource {
	RESOURCE_CPU,
	RESOURCE_IO,
	RESOURCE_MEMORY,
};

/* Of those in its latest sample, the one that the tenants below it use most fully; NULL if they
 * reach none. Ask for the CPU's only if it is throttled, which proves that one is reached. */
const struct limit *own_limit(const struct history *history, const struct timeline *timeline,
			      enum resource resource);

/* By its cgroup, since a tenant that sleeps has no sample, yet keeps its memory. */
bool is_below_limit(const struct timeline *timeline, const struct limit *limit);
