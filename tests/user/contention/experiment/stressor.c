#include "user/contention/experiment/stressor.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/support/support.h"
#include "user/base/clock.h"
#include "user/contention/experiment/stressor_walk.h"

/* A period of the random walk is at most two visits a line. */
Test(stressor, writers_dirty_every_line_and_readers_none)
{
	uint64_t seed = 7;

	for (int round = 0; round < 80; round++) {
		const uint64_t count = 1 + draw(&seed, round < 16 ? 3 : 5000);
		struct stressor_walk walk = { .line_count = count,
					      .random = round & 1,
					      .writes = round & 2 };
		uint64_t dirty = 0, writes = 0;
		struct line *lines;

		cr_assert_eq(lines_map(count, -1, &lines, ERROR), 0);
		walk.lines = lines;
		walk_on(&walk, count);
		walk_on(&walk, count);
		for (uint64_t i = 0; i < count; i++) {
			dirty += lines[i].stamp > 0;
			writes += lines[i].stamp;
		}
		cr_expect_eq(dirty, walk.writes ? count : 0);
		cr_expect_eq(writes, walk.writes ? 2 * count : 0);
		lines_unmap(lines, count);
	}
}

static pid_t fork_group(struct stressor_group **group)
{
	struct stressor_group_plan plan = { .node = -1, .sets = { 1 << 16, 1 << 20, 0 } };
	pid_t child;

	cr_assert_eq(sched_getaffinity(0, sizeof(plan.cpus), &plan.cpus), 0);
	cr_assert_eq(stressor_group_create(&plan, group, ERROR), 0);
	child = fork();
	if (child == 0)
		_exit(stressor_group_serve(*group, ERROR) ? 2 : 0);
	cr_assert_gt(child, 0);
	cr_assert_eq(stressor_group_switch(*group, STRESSOR_IDLE, ERROR), 0);
	return child;
}

Test(stressor, a_parent_steers_and_counts_its_child)
{
	struct stressor_group *group;
	const pid_t child = fork_group(&group);
	clockid_t child_clock;
	int status;

	cr_expect_eq(stressor_group_operations(group), 0);
	for (enum stressor each = 0; each < STRESSOR_COUNT; each++) {
		const uint64_t before = stressor_group_operations(group);

		cr_assert_eq(stressor_group_switch(group, each, ERROR), 0);
		for (int ms = 0; ms < 10000 && stressor_group_operations(group) == before; ms++)
			usleep(1000);
		cr_expect_gt(stressor_group_operations(group), before);
	}
	cr_assert_eq(stressor_group_switch(group, STRESSOR_IDLE, ERROR), 0);
	cr_assert_eq(clock_getcpuclockid(child, &child_clock), 0);

	const uint64_t total = stressor_group_operations(group);
	const int64_t cpu_ns = clock_ns(child_clock);

	usleep(100000);
	cr_expect_eq(stressor_group_operations(group), total);
	cr_expect_lt(clock_ns(child_clock) - cpu_ns, 20 * NS_PER_MS);
	stressor_group_free(group);
	cr_expect(waitpid(child, &status, 0) == child && status == 0);
}

Test(stressor, a_dead_group_is_an_error)
{
	struct stressor_group *group;
	const pid_t child = fork_group(&group);
	siginfo_t death;

	kill(child, SIGKILL);
	waitid(P_PID, child, &death, WEXITED | WNOWAIT);
	cr_expect_lt(stressor_group_switch(group, STRESSOR_CSR, ERROR), 0);
	expect_message("has died");
	stressor_group_free(group);
}
