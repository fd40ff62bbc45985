/* A change to one file of somebody else's cgroup. It is written down before it is made, and gives
 * way to whoever else writes the file. */
#pragma once

#include "user/run/guardian.h"

struct changed_file {
	char *path, *old;
	ino_t inode;
};

/* Read the members freely. */
struct change {
	struct guardian *guardian; /* NULL until it is reserved. */
	unsigned slot;
	char *tenant;
	struct changed_file file;
	char *value; /* NULL while the file has its old one. */
	/* Another file that the kernel resets to a value when this one is restored; or all NULL. */
	struct changed_file reset;
	const char *reset_value;
};

/* Reads the old value, as control_read() does. Close the change even after an error. */
int change_open(struct change *change, const char *path, const char *like, struct error *error);
int change_also_resets(struct change *change, const char *path, const char *value,
		       struct error *error);

/* Makes it possible to set it. The tenant is named by its cgroup. */
int change_reserve(struct change *change, struct guardian *guardian, const char *tenant,
		   struct error *error);

/* -ENOENT: the cgroup has gone. -ESTALE: somebody else has written the old value, and -EEXIST
 * another one. */
int change_check(const struct change *change, struct error *error);

/* Checks, and writes the value as the kernel spells it, or for NULL the old one. */
int change_set(struct change *change, const char *value, struct error *error);

/* Restores the file unless it is somebody else's by now. What fails is left to the guardian. */
void change_close(struct change *change, struct error *error);
