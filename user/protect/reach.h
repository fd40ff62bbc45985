/* The cgroup through which a limit reaches a suspect, and nobody else. */
#pragma once

#include "user/analysis/blame/history.h"
#include "user/host/cgroup.h"

/* The suspect's own cgroup below a mount of either version. With a victim, it is the one at or
 * above that whose sibling holds the victim, as weights act only among siblings. The caller frees
 * *out. */
int reach_find(const struct cgroup_mounts *mounts, const char *mount, const struct tenant *suspect,
	       const struct tenant *victim, char **out, struct error *error);

/* Fails if a limit on this folder would also reach another tenant, or this process. */
int reach_check(const struct history *history, const struct tenant *suspect, const char *folder,
		struct error *error);
