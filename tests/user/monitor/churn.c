/* Cgroups that come and go faster than the intervals do. */
#include "tests/user/monitor/live_tasks.h"

#include <fcntl.h>
#include <linux/sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "user/base/memory.h"

static struct subgroup *parent;
static char *folder;

static void open_all(void)
{
	char *above;

	live_tasks_open(&(struct monitor_options){ 0 });
	cr_assert_eq(sandbox_add(sandbox, "churn", &parent, ERROR), 0);
	above = folder_of(subgroup_path(parent));
	folder = xasprintf("%s/brief", above);
	free(above);
}

TestSuite(churn, .init = open_all, .fini = live_tasks_close);

/* Makes the cgroup, runs a process in it for about busy_ns of CPU time, and removes it. */
static void live_briefly(int64_t busy_ns)
{
	struct clone_args args = { .flags = CLONE_INTO_CGROUP, .exit_signal = SIGCHLD };
	pid_t pid;

	cr_assert_eq(mkdir(folder, 0755), 0);
	args.cgroup = open(folder, O_DIRECTORY);
	pid = syscall(SYS_clone3, &args, sizeof(args));
	if (!pid) {
		while (clock_ns(CLOCK_PROCESS_CPUTIME_ID) < busy_ns)
			;
		_exit(0);
	}
	cr_assert_eq(waitpid(pid, NULL, 0), pid);
	close(args.cgroup);
	cr_assert_eq(rmdir(folder), 0);
}

static bool is_brief(const struct sample *sample)
{
	return strstr(sample->tenant->cgroup, subgroup_path(parent)) &&
	       strstr(sample->tenant->name, "/brief");
}

/* More owners than a CPU has slots, all with one path, and all gone before the interval ends. */
Test(churn, each_short_life_is_a_tenant_of_its_own_and_nothing_is_said)
{
	const size_t lives = 900;
	const size_t said = strlen(messages());
	const struct interval *interval;
	int64_t total_ns = 0;
	size_t seen = 0;

	for (size_t i = 0; i < lives; i++)
		live_briefly(0);
	interval = read_after(10 * NS_PER_MS);
	for (size_t i = 0; i < interval->sample_count; i++) {
		if (is_brief(&interval->samples[i])) {
			total_ns += interval->samples[i].counts[COUNT_CPU_NS];
			seen++;
		}
	}
	cr_expect_eq(seen, lives);
	cr_expect_eq(interval->lost_ns, 0);
	cr_expect_float_eq((double)total_ns / cpu_stat_ns(subgroup_path(parent)), 1, 0.02);
	cr_expect_str_empty(messages() + said);
}

/* Each cgroup takes two messages of 288 bytes, and nothing drains the ring of 4 MiB meanwhile. */
Test(churn, time_that_a_full_ring_drops_is_counted_as_lost)
{
	const struct interval *interval;

	for (size_t i = 0; i < 7500; i++)
		cr_assert(!mkdir(folder, 0755) && !rmdir(folder));
	live_briefly(30 * NS_PER_MS);
	cr_assert_eq(monitor_read(monitor, (struct interval **)&interval, ERROR), 0);
	for (size_t i = 0; i < interval->sample_count; i++)
		cr_expect_not(is_brief(&interval->samples[i]));
	cr_expect_geq(interval->lost_ns, 30 * NS_PER_MS);
}
