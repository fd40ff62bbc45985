/* One tenant's running sums for the current interval, made of slots from any CPU. */
#pragma once

#include "user/monitor/bpf_loader.h"
#include "user/trace/interval.h"

/* What the slots of this monitor hold. */
struct slot_layout {
	struct counters counters;
	bool has_wait;
};

struct accumulator {
	struct tenant tenant;
	bool active; /* It has run in this interval. */
	struct slot sums;
	uint64_t places;
	struct slot *vcpu_sums; /* By rising number. */
	size_t vcpu_count;
	struct vcpu *vcpus; /* Of the last sample. */

	/* The host is asked for its name by a cgroup in it, or else by its process. */
	char *leaf_path;
	int vm_pid;
	int64_t ask_ns; /* When to ask again, or 0. */
	unsigned asks;
};

void accumulator_free(struct accumulator *accumulator); /* Accepts NULL. */

void accumulator_charge(struct accumulator *accumulator, const struct slot *slot, int place,
			const struct slot_layout *layout);

/* The interval's sample, without what the cgroup's files tell. The accumulator starts afresh. */
struct sample accumulator_end_interval(struct accumulator *accumulator,
				       const struct slot_layout *layout);
