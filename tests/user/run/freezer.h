/* Freezes and thaws a subgroup from outside, as its owner never does. */
#pragma once

#include <fcntl.h>
#include <stdbool.h>
#include <stdlib.h>
#include <unistd.h>

#include "user/base/memory.h"
#include "user/host/cgroup.h"
#include "user/run/cgroup_files.h"
#include "user/run/sandbox.h"

static inline int set_frozen(const struct subgroup *subgroup, bool frozen)
{
	char *mount, *path;
	int folder, err = cgroup_mount(&mount, ERROR);

	if (err)
		return err;
	path = xasprintf("%s%s", mount, subgroup_path(subgroup));
	folder = open(path, O_DIRECTORY | O_CLOEXEC);
	err = frozen ? control_pause(folder, INT64_MAX) : control_resume(folder);
	close(folder);
	free(path);
	free(mount);
	return err;
}
