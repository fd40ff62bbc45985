/* A cgroup's control files. */
#pragma once

#include <stdint.h>

/* Freezes it, and returns once nothing but kernel threads can run; resume it even after a failure.
 * -ETIMEDOUT: the monotonic deadline has passed. */
int control_pause(int folder, int64_t deadline_ns);
int control_resume(int folder); /* Safe in a signal handler, but for errno. */

/* Kills all that is in the cgroup or below it, and returns once it is gone. The cgroup can be used
 * again, but may be left frozen. -ETIMEDOUT, here and below: a task is stuck in the kernel. */
int control_empty(int folder);

/* Kills, thaws and removes the cgroup at this path and those below. A missing one is no error. */
int control_destroy(const char *path);

/* A file's value, without its newline; NULL with errno set. Of io.max it is the line for the device
 * with which `like` starts. The caller frees it. */
char *control_read(const char *path, const char *like);
int control_write(const char *path, const char *value);
