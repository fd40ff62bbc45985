/* The cgroup v2 hierarchy. A cgroup's path starts at its mount: "/system.slice/nginx.service". */
#pragma once

#include "user/base/error.h"

/* Where the hierarchy is mounted. The caller frees *out. */
int cgroup_mount(char **out, struct error *error);

/* The same, from the text of a mountinfo file; NULL if there is none. */
char *cgroup_mount_in(const char *mountinfo);

/* The path in the v2 line of the text of a /proc/PID/cgroup file, wherever v1 lines put it; NULL
 * if there is none. The caller frees it. */
char *cgroup_path_in(const char *cgroups);
