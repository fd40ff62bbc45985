/* The way to every file that is written or removed, and the rule on links
 * (docs/reference/security.md).
 *
 * Root follows a symbolic link, in any part of a path, only if it is root's own, or if it is the
 * invoker's and leads to a file or into a folder of the invoker's. A path is walked one name at a
 * time from open folders, so nothing can be swapped between the check and the use.
 *
 * Like the system calls, these return -1 and set errno, which path_fail() puts into words. */
#pragma once

#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/stat.h>

#include "user/base/error.h"

#define EPLANTED EXDEV /* The rule refuses the path. */

/* Where a path leads. Use the folder and the name, with calls that follow no link. */
struct location {
	int folder;
	char *path;         /* Without links. */
	const char *name;   /* The end of path. */
	struct stat status; /* Zeros if nothing has the name. */
	bool in_proc;       /* The name is a link that only the kernel can follow, as to a pipe. */
};

/* With O_NOFOLLOW, a link that ends the path is itself what is found; otherwise it must lead to
 * something. Release *out unless this fails. */
int location_find(const char *path, int flags, struct location *out);
void location_release(struct location *location);
int location_open(const struct location *location, int flags, mode_t mode);

/* Whether root has found a third user's file in a folder, such as /tmp, that all may write. */
bool location_is_squatted(const struct location *location);

/* open(), unlink() and mkdir() under the rule. The new folder is the invoker's alone. */
int path_open(const char *path, int flags, mode_t mode);
int path_remove(const char *path);
int path_make_folder(const char *path, struct error *error);

/* A file without a name, in $TMPDIR if that can hold one and else in /tmp; or NULL. */
FILE *path_scratch_file(void);

/* Fails for errno, with this remedy unless the rule was the cause, and returns it negated. */
int path_fail(const char *path, const char *remedy, struct error *error);
