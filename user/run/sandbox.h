/* The cgroups of one experiment. A guardian process kills whatever is in them and removes them,
 * however this program ends. Needs root and cgroup v2, but no controller. */
#pragma once

#include "user/base/error.h"

struct sandbox;
struct subgroup; /* One cgroup of a sandbox, which owns it. */

/* Forks the guardian, so call it before starting threads or taking much memory. Also clears what
 * an earlier run left if its guardian died too. */
int sandbox_open(struct sandbox **out, struct error *error);

/* Kills what still runs and removes every subgroup; stop their children first. Accepts NULL. */
void sandbox_close(struct sandbox *sandbox);

/* name is any text, and need not be unique: it only makes the cgroup recognisable. */
int sandbox_add(struct sandbox *sandbox, const char *name, struct subgroup **out,
		struct error *error);

/* Has the guardian also thaw somebody else's cgroup, whose path is absolute. */
int sandbox_promise_thaw(const struct sandbox *sandbox, const char *cgroup, struct error *error);

/* From the cgroup mount, as monitor_watch() takes it. */
const char *subgroup_path(const struct subgroup *subgroup);

/* Returns once the subgroup is empty; it can be used again. */
int subgroup_kill(struct subgroup *subgroup, struct error *error);

/* For child.c: like fork(), but the new process is born in the subgroup, which is thawed first.
 * Returns its pid and sets *pidfd; in the new process, returns 0. */
int subgroup_fork(struct subgroup *subgroup, int *pidfd, struct error *error);
