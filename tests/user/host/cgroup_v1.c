#include <stdlib.h>

#include "tests/support/support.h"
#include "user/host/cgroup.h"

Test(cgroup_v1, a_controller_is_not_taken_for_one_that_starts_alike)
{
	char *const mount =
		cgroup_v1_mount_in("1 0 0:1 / /set rw - cgroup cgroup rw,cpuset\n"
				   "2 0 0:2 / /both rw - cgroup cgroup rw,cpuacct,cpu\n",
				   "cpu");
	char *const path = cgroup_v1_path_in("3:cpuset:/x,cpu\n2:cpu,cpuacct:/a:b\n0::/c\n", "cpu");

	cr_expect_str_eq(mount, "/both");
	cr_expect_str_eq(path, "/a:b");
	cr_expect_null(cgroup_v1_path_in("0::/cpu\n", "cpu"));
	free(mount);
	free(path);
}
