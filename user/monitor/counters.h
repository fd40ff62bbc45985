/* Which of the events that were asked for this host can count, and opening them on a CPU. */
#pragma once

#include "user/base/error.h"
#include "user/monitor/pmu.h"
#include "user/trace/interval.h"

struct counter_options {
	const char *const *events; /* Further events; each may be a list with commas. */
	size_t event_count;
	bool no_counters;   /* Takes no hardware counters. */
	bool guest_only;    /* Hardware events count only while a VM's own code runs. */
	bool isolated_cpus; /* Counts on nohz_full CPUs too, and interrupts them. */
	bool forced;        /* Counts even where that can stop a VM from starting. */
};

struct counters {
	struct counter_options options;

	/* The further events as asked for, whether they can be counted or not. */
	struct event asked[EXTRA_EVENTS_MAX];
	int asked_errs[EXTRA_EVENTS_MAX];
	size_t asked_count;

	/* What is counted, by position in a slot, and which of a sample's counts each is. */
	struct event events[EVENTS_MAX];
	enum count kinds[EVENTS_MAX];
	size_t count;
	bool has_guest_pair; /* The last two are cycles and instructions again, in guest mode. */

	bool refused;               /* No perf event opens at all. */
	struct pmu_problem problem; /* Why no hardware event is counted; or NULLs. */
	bool pinned; /* For a kernel that hides running times: an event counts always, or fails. */
};

/* Fails only for a mistake in the options. root is as in pmu.h. */
int counters_plan(const struct counter_options *options, const char *root, struct counters *out,
		  struct error *error);

/* Says what will be absent and why, in one line for each cause. */
void counters_explain(const struct counters *counters, struct error *error);

bool counters_have_cpi(const struct counters *counters);

/* The events before the guest pair, which is also that pair's position. */
static inline size_t counters_plain_count(const struct counters *counters)
{
	return counters->count - (counters->has_guest_pair ? 2 : 0);
}

/* Gives a descriptor or a negative errno for each event that is counted. Cycles and instructions
 * are a group, so that they always count at the same time. */
void counters_open(const struct counters *counters, int cpu, int fds[EVENTS_MAX]);

/* Opens an event that fires on a CPU whenever that has been busy for a while. */
int counters_open_timer(int cpu);
