/* The birth of a child: all from the fork until its command or function begins. */
#pragma once

#include <sys/types.h>

#include "user/base/error.h"
#include "user/run/child.h"

/* A descriptor that is closed, or was never opened, is -1. */
struct process {
	pid_t pid; /* Positive once the process exists. */
	int pidfd, stderr_pipe;
	int lifeline; /* Only without a subgroup. Closing it kills the process group. */
};

/* Fills *out even when it fails, and the caller then still has to end that process. */
int process_launch(struct subgroup *subgroup, const struct child_spec *spec, struct process *out,
		   struct error *error);

/* Sets *fd to -1. */
void close_if_open(int *fd);
