/* A process that outlives this one, if need be, to destroy a cgroup and thaw others.
 *
 * Its duty is written in a file under /run/cotenant, which it and its owner keep locked. A file
 * that nobody locks is therefore the duty of the dead, and the next guardian_start() does it. */
#pragma once

#include <sys/types.h>

#include "user/base/error.h"

struct guardian {
	struct error *error; /* The starter's, which is warned of what cannot be undone. */
	char *cgroup;        /* A new, absolute path right under the mount. The caller makes it. */
	char *record;
	int lock, lifeline;
	pid_t pid;
};

int guardian_start(const char *mount, struct guardian *guardian, struct error *error);

/* Call it before freezing somebody else's cgroup, whose path is absolute. */
int guardian_promise_thaw(const struct guardian *guardian, const char *cgroup, struct error *error);

/* Does its duty now, and ends the guardian. */
void guardian_finish(struct guardian *guardian);

/* In a forked copy of the owner, which must not pass for the owner being alive. */
void guardian_disown(const struct guardian *guardian);

/* The duties of the dead. */
struct leftovers {
	int err; /* Why they cannot be known, or 0. */
	unsigned experiments;
	char frozen[96]; /* The name of a tenant's cgroup that is still frozen, or empty. */
};

struct leftovers leftovers_find(void); /* Changes nothing. */
int leftovers_undo(struct error *error);
