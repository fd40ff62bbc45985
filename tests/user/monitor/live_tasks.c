#include "tests/user/monitor/live_tasks.h"

#include <stdlib.h>

#include "user/base/file.h"
#include "user/base/memory.h"
#include "user/host/cgroup.h"

struct sandbox *sandbox;
struct monitor *monitor;
static cpu_set_t stage, wings;
static char *mount;

void live_tasks_open(const struct monitor_options *options)
{
	int last = CPU_SETSIZE - 1;

	needs_root();
	sched_getaffinity(0, sizeof(wings), &wings);
	while (!CPU_ISSET(last, &wings))
		last--;
	CPU_SET(last, &stage);
	CPU_CLR(last, &wings);
	cr_assert_eq(cgroup_mount(&mount, ERROR), 0);
	cr_assert_eq(sandbox_open(&sandbox, ERROR), 0);
	cr_assert_eq(monitor_open(options, &monitor, ERROR), 0, "%s", messages());
}

void live_tasks_close(void)
{
	monitor_close(monitor);
	sandbox_close(sandbox);
}

struct subgroup *watched_subgroup(const char *name, uint32_t *id)
{
	struct subgroup *subgroup;

	cr_assert_eq(sandbox_add(sandbox, name, &subgroup, ERROR), 0);
	cr_assert_eq(monitor_watch(monitor, subgroup_path(subgroup), name, id, ERROR), 0);
	return subgroup;
}

struct child *run_in(struct subgroup *subgroup, int (*function)(void *, struct error *),
		     void *argument)
{
	const struct child_spec spec = {
		.name = "actor", .function = function, .argument = argument, .cpus = &stage
	};
	struct child *child;

	cr_assert_eq(child_start(subgroup, &spec, &child, ERROR), 0);
	return child;
}

void wait_for(struct child *child)
{
	cr_assert_eq(child_wait(&child, 1, INT64_MAX, ERROR), 1, "%s", messages());
}

int spin(void *unused, struct error *error __attribute__((unused)))
{
	for (volatile bool forever = true; forever;)
		(void)unused;
	return 0;
}

void step_aside(void)
{
	sched_setaffinity(0, sizeof(wings), &wings);
}

struct interval *read_after(int64_t wait_ns)
{
	struct interval *interval;

	cr_assert_eq(monitor_wait(monitor, monotonic_ns() + wait_ns, ERROR), 0);
	cr_assert_eq(monitor_read(monitor, &interval, ERROR), 0);
	return interval;
}

int64_t cpu_stat_ns(const char *cgroup)
{
	char *text = file_text("%s%s/cpu.stat", mount, cgroup);
	const int64_t us = strtoll(text + strlen("usage_usec "), NULL, 10);

	free(text);
	return us * NS_PER_US;
}

char *folder_of(const char *cgroup)
{
	return xasprintf("%s%s", mount, cgroup);
}
