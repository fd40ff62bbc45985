/* A cgroup's control files, by the descriptor of its folder. Nothing here prints. */
#pragma once

#include <stdbool.h>

/* Freezes it, and returns once nothing runs; resume it even after a failure. -ETIMEDOUT, here and
 * below: a task is stuck in the kernel. */
int control_pause(int folder);
int control_resume(int folder);

/* Thaws the cgroup at this path. A missing one is no error. */
int control_thaw(const char *path);

/* Kills all that is in the cgroup or below it, and returns once it is gone. The cgroup can be used
 * again, but may be left frozen. */
int control_empty(int folder);

/* Kills, thaws and removes the cgroup at this path and those below. A missing one is no error. */
int control_destroy(const char *path);
