/* A process that outlives this one, if need be, to destroy a cgroup, thaw others, and lift limits.
 *
 * Its duty is written in a file under /run/cotenant, which it and its owner keep locked. A file
 * that nobody locks is therefore the duty of the dead, and the next guardian_start() does it. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "user/base/error.h"

struct guardian {
	struct error *error; /* The starter's, which is warned of what cannot be undone. */
	char *cgroup;        /* A new, absolute path right under the mount. The caller makes it. */
	char *record;
	int lock, lifeline;
	pid_t pid;
	uint64_t slots; /* A bit for each that is reserved. */
};

/* Without a mount it has no cgroup, and its duties are slots. It forks, so start no thread first.
 */
int guardian_start(const char *mount, struct guardian *guardian, struct error *error);

/* Call it before freezing somebody else's cgroup, whose path is absolute. */
int guardian_promise_thaw(const struct guardian *guardian, const char *cgroup, struct error *error);

/* Reserves a slot for limiting a tenant, by its cgroup. -EBUSY: another run limits that tenant. */
int guardian_reserve(struct guardian *guardian, const char *tenant, unsigned *slot,
		     struct error *error);

/* A file of a cgroup gets its old value back, if it is still that file and has one of the two. */
struct restoration {
	const char *path;
	ino_t inode;
	const char *old, *values[2];
};

/* Replaces the slot's duties. Call it before changing the files. */
int guardian_promise_restore(const struct guardian *guardian, unsigned slot, const char *tenant,
			     const struct restoration *restorations, size_t count,
			     struct error *error);
void guardian_release(struct guardian *guardian, unsigned slot);

/* Does it now. A file that has gone, or has another value, is no error. */
int restoration_do(const struct restoration *restoration, struct error *error);

/* The cgroups of the tenants that any run limits, each between newlines. The caller frees it. */
char *guardians_limited(void);

/* Does its duty now, and ends the guardian. */
void guardian_finish(struct guardian *guardian);

/* In a forked copy of the owner, which must not pass for the owner being alive. */
void guardian_disown(const struct guardian *guardian);

/* The duties of the dead. */
struct leftovers {
	int err; /* Why they cannot be known, or 0. */
	unsigned experiments, limits;
	char frozen[96]; /* The name of a tenant's cgroup that is still frozen, or empty. */
};

struct leftovers leftovers_find(void); /* Changes nothing. */
int leftovers_undo(struct error *error);
