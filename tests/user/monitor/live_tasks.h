/* Real tasks in real cgroups, for the monitor to measure. */
#pragma once

#include "tests/support/support.h"
#include "user/base/clock.h"
#include "user/monitor/monitor.h"
#include "user/run/child.h"

extern struct sandbox *sandbox;
extern struct monitor *monitor;

void live_tasks_open(const struct monitor_options *options);
void live_tasks_close(void);

struct subgroup *watched_subgroup(const char *name, uint32_t *id);

/* Runs a function in the subgroup, on the last CPU that is allowed. */
struct child *run_in(struct subgroup *subgroup, int (*function)(void *, struct error *),
		     void *argument);
void wait_for(struct child *child);
int spin(void *unused, struct error *error);

/* Moves this process off that CPU, if there is another. */
void step_aside(void);

/* Waits, and ends the interval. */
struct interval *read_after(int64_t wait_ns);

/* The kernel's own figure for a cgroup. */
int64_t cpu_stat_ns(const char *cgroup);

/* The folder of a cgroup. */
char *folder_of(const char *cgroup);
