/* Decides which tenant an owner's time belongs to, and what that tenant is called. */
#pragma once

#include "user/monitor/cgroups.h"
#include "user/monitor/monitor.h"

struct tenant_mapper;

struct tenant_mapper *tenant_mapper_new(const struct monitor_options *options);
void tenant_mapper_free(struct tenant_mapper *mapper); /* Accepts NULL. */

/* Makes the cgroup, with all below it, one tenant. A NULL name keeps the usual one. */
const struct tenant *tenant_mapper_watch(struct tenant_mapper *mapper, struct cgroup *cgroup,
					 const char *name);

/* The accumulator for an owner in this cgroup, or NULL if it is not to be reported. *home is the
 * tenant's own cgroup, or NULL for a VM that has none. */
struct accumulator *tenant_mapper_accumulator(struct tenant_mapper *mapper, struct cgroup *cgroup,
					      const struct owner *owner, struct cgroup **home);

/* Asks the host again for a name that it did not have yet, or that may have changed. */
void tenant_mapper_revise(struct accumulator *accumulator);

/* Call it once an interval, before the accumulators end the interval: forgets VMs that have ended.
 */
void tenant_mapper_sweep(struct tenant_mapper *mapper);
