#include "user/monitor/cgroup_statistics.h"

#include "tests/support/support.h"

static int64_t throttled_ns(const char *cpu_stat)
{
	struct cgroup_statistic statistic = { 0 };
	int64_t ns;

	scratch_file("cpu.stat", cpu_stat);
	ns = cgroup_statistic_read(&statistic, COUNT_THROTTLED_NS, scratch_path("."), "");
	cgroup_statistic_close(&statistic);
	return ns;
}

/* 2^63 - 1 is 9223372036854775807. */
Test(statistic, a_total_that_nanoseconds_cannot_hold_is_unknown)
{
	cr_expect_eq(throttled_ns("\nthrottled_usec 9223372036854775\n"), 9223372036854775000);
	cr_expect_eq(throttled_ns("\nthrottled_usec 9223372036854776\n"), UNKNOWN);
	cr_expect_eq(throttled_ns("\nthrottled_usec -5\n"), UNKNOWN);
}
