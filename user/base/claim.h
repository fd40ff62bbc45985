/* A writer's claim on a file, which keeps other commands from replacing it. It lasts until the
 * last copy of the descriptor is closed. SQLite's own locks last only one transaction. */
#pragma once

#include <stdbool.h>

#include "user/base/error.h"

enum claim {
	CLAIM_SHARED, /* Beside other writers, as in a store. */
	CLAIM_SOLE,   /* The descriptor must be open for writing. */
};

/* Returns false if another's claim is in the way, or has just replaced the file. */
bool claim_take(int fd, enum claim claim);

/* Whether the file is claimed through any other descriptor. */
bool claim_exists(int fd);

/* Says that the file is being written, and returns -EBUSY. */
int claim_fail(const char *path, struct error *error);
