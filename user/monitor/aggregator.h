/* Turns the kernel's slots into an interval's samples. It loads nothing, so tests can feed it. */
#pragma once

#include "user/monitor/devices.h"
#include "user/monitor/tenant_mapper.h"

struct aggregator {
	struct cgroup_mounts mounts; /* Freed with the aggregator. */
	struct cgroups *cgroups;
	struct tenant_mapper *mapper;
	struct slot_layout layout;

	/* The rest is private. */
	struct active_tenant *active; /* Those that get a sample in this interval. */
	size_t active_count;
	struct cgroup **recent; /* The homes of those that got one in the last. */
	size_t recent_count;
	uint64_t intervals; /* That have ended. */
	struct devices devices;
	struct limits *limits;
	int64_t unowned_ns; /* CPU time of cgroups that could not be found. */
	bool ignores_unowned;
	struct cgroup_statistic host[COUNT_EVENT];
	struct sample *samples;
	size_t sample_count;
};

/* The caller sets the layout and any mounts of version 1, and then scans the cgroups. */
void aggregator_init(struct aggregator *aggregator, const char *mount,
		     const struct monitor_options *options);
void aggregator_release(struct aggregator *aggregator);

void aggregator_charge(struct aggregator *aggregator, const struct slot *slot,
		       const struct cpu_place *cpu);
void aggregator_charge_holding(struct aggregator *aggregator, const struct holding *holding);
void aggregator_charge_io(struct aggregator *aggregator, const struct device_user *user,
			  const struct device_sums *sums);

/* Gives the samples and the lost time, which last until the next call, and starts afresh. */
struct interval aggregator_end_interval(struct aggregator *aggregator);
