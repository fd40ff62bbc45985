/* The commands are written by hand, from systemd.resource-control(5) and the kernel's cgroup
 * documents. */
#include "user/views/next_step.h"

#include <stdlib.h>

#include "tests/support/support.h"

#define SET "sudo systemctl set-property --runtime "

static void expect_step(const struct blame *blame, const char *expected)
{
	char *const command = blame_next_step(blame).command;

	cr_expect_str_eq(command, expected);
	free(command);
}

Test(next_step, a_limit_is_doubled_through_its_unit_or_else_its_file)
{
	const struct {
		struct limit limit;
		const char *command;
	} cases[] = {
		{ { "/a.slice", "cpu.max", "10000 50000" }, SET "a.slice CPUQuota=40%" },
		{ { "/a.slice/b\\x2dc.service", "memory.high", "4096" },
		  SET "'b\\x2dc.service' MemoryHigh=8192" },
		{ { "/b.scope", "memory.max", "17179869184" },
		  SET "b.scope MemoryMax=34359738368" },
		{ { "/b.scope", "io.max", "8:0 rbps=max wbps=1000 riops=max wiops=max" },
		  SET "b.scope 'IOWriteBandwidthMax=/dev/block/8:0 2000'" },
		{ { "/docker/x", "cpu.cfs_quota_us", "20000 100000" },
		  "echo 40000 | sudo tee /sys/fs/cgroup/cpu/docker/x/cpu.cfs_quota_us" },
		{ { "/user.slice/user@1.service/app.slice/a.service", "cpu.max", "20000 100000" },
		  "echo 40000 | sudo tee "
		  "/sys/fs/cgroup/user.slice/user@1.service/app.slice/a.service/cpu.max" },
		{ { "/it's $(x)", "memory.max", "4096" },
		  "echo 8192 | sudo tee '/sys/fs/cgroup/it'\\''s $(x)/memory.max'" },
		{ { "/a", "io.max",
		    "8:0 rbps=5 wbps=max riops=max wiops=max,8:16 rbps=max wbps=max riops=max "
		    "wiops=7" },
		  "echo '8:0 rbps=10' | sudo tee /sys/fs/cgroup/a/io.max && "
		  "echo '8:16 wiops=14' | sudo tee /sys/fs/cgroup/a/io.max" },
	};

	for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); i++)
		expect_step(&(struct blame){ .verdict = VERDICT_OWN_LIMIT,
					     .sum.limit = cases[i].limit },
			    cases[i].command);
}

Test(next_step, a_culprit_is_limited_where_protect_can_and_else_looked_at)
{
	struct suspect culprit = { .tenant = { .name = "a*b", .cgroup = "/b.service" } };
	struct blame blame = { .victim.name = "web 1",
			       .verdict = VERDICT_NEIGHBOUR,
			       .sum = { .harm = HARM_WAIT, .suspects = &culprit } };

	expect_step(&blame, "sudo cotenant protect --tenant 'web 1' --may-limit 'a\\*b'");
	blame.sum.harm = HARM_MEMORY;
	expect_step(&blame, "sudo cotenant top --tenant 'a\\*b'");
	blame.sum.harm = HARM_IO;
	culprit.tenant = (struct tenant){ .name = "host", .cgroup = "/" };
	expect_step(&blame, "sudo cotenant top --tenant host");
}
