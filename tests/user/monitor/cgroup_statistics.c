#include "user/monitor/cgroup_statistics.h"

#include "tests/support/support.h"

static int64_t stall_ns(const char *text)
{
	struct cgroup_statistic statistic = { 0 };
	int64_t ns;

	scratch_file("io.pressure", text);
	ns = cgroup_statistic_read(&statistic, &count_specs[COUNT_IO_PRESSURE_NS],
				   &(struct cgroup_mounts){ .v2 = (char *)scratch_path(".") }, "");
	cgroup_statistic_close(&statistic);
	return ns;
}

/* 2^63 - 1 is 9223372036854775807. */
Test(statistic, a_total_that_nanoseconds_cannot_hold_is_unknown)
{
	cr_expect_eq(stall_ns("some total=9223372036854775\n"), 9223372036854775000);
	cr_expect_eq(stall_ns("some total=9223372036854776\n"), UNKNOWN);
	cr_expect_eq(stall_ns("some total=-5\n"), UNKNOWN);
}
