/* The person behind the command: the one who ran sudo, if it was run through sudo. */
#pragma once

#include <sys/types.h>

#include "user/base/error.h"

struct invoker {
	uid_t uid;
	gid_t gid;
};

struct invoker invoker(void);

/* Hands a file or folder that was just made to the invoker, so that it serves without sudo too. */
void invoker_give(int fd, struct error *error);
