/* Decides which tenant an owner's time belongs to, and what that tenant is called. */
#pragma once

#include "user/monitor/cgroups.h"
#include "user/monitor/monitor.h"

struct tenancy;

struct tenancy *tenancy_new(const struct monitor_options *options);
void tenancy_free(struct tenancy *tenancy); /* Accepts NULL. */

/* Makes the cgroup, with all below it, one tenant. A NULL name keeps the usual one. */
const struct tenant *tenancy_watch(struct tenancy *tenancy, struct cgroup *cgroup,
				   const char *name);

/* The account for an owner in this cgroup, or NULL if it is not to be reported. *home is the
 * tenant's own cgroup, or NULL for a VM that has none. */
struct account *tenancy_account(struct tenancy *tenancy, struct cgroup *cgroup,
				const struct owner *owner, struct cgroup **home);

/* Asks the host again for a name that it did not have yet. */
void tenancy_revise(struct account *account);

/* Call it once an interval, before the accounts are settled: forgets VMs that have ended. */
void tenancy_sweep(struct tenancy *tenancy);
