/* Turns the kernel's slots into an interval's samples. It loads nothing, so tests can feed it. */
#pragma once

#include "user/monitor/tenant_mapper.h"

struct aggregator {
	struct cgroups *cgroups;
	struct tenant_mapper *mapper;
	struct slot_layout layout;

	/* The rest is private. */
	struct accumulator **active; /* Those that have run in this interval. */
	size_t active_count;
	struct cgroup **homes; /* Of those that have one. */
	size_t home_count;
	int64_t unowned_ns; /* CPU time of cgroups that could not be found. */
	bool ignores_unowned;
	struct cgroup_statistic host[COUNT_EVENT];
	struct sample *samples;
};

/* The caller sets the layout, and scans the cgroups. */
void aggregator_init(struct aggregator *aggregator, const char *mount,
		     const struct monitor_options *options);
void aggregator_release(struct aggregator *aggregator);

void aggregator_charge(struct aggregator *aggregator, const struct slot *slot,
		       const struct cpu_place *cpu);
void aggregator_charge_holding(struct aggregator *aggregator, const struct holding *holding);

/* Gives the samples and the lost time, which last until the next call, and starts afresh. */
struct interval aggregator_end_interval(struct aggregator *aggregator);
