/* One tenant's running sums for the current interval, made of slots from any CPU. */
#pragma once

#include "user/monitor/kernel.h"
#include "user/trace/interval.h"

/* What the slots of this monitor hold. */
struct slot_layout {
	struct counters counters;
	bool has_wait;
};

struct account {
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

void account_free(struct account *account); /* Accepts NULL. */

void account_charge(struct account *account, const struct slot *slot, int place,
		    const struct slot_layout *layout);

/* The interval's sample, without what the cgroup's files tell. The account starts afresh. */
struct sample account_settle(struct account *account, const struct slot_layout *layout);
