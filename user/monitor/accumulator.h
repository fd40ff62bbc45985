/* One tenant's running sums for the current interval, made of slots from any CPU. */
#pragma once

#include "user/host/identity.h"
#include "user/monitor/bpf_loader.h"
#include "user/trace/header.h"

/* What the slots of this monitor hold. */
struct slot_layout {
	struct counters counters;
	struct kernel_knowledge knows;
	bool has_caches; /* More than one. */
};

struct process_time {
	char name[sizeof(((struct owner *)0)->process) + 1];
	int64_t cpu_ns;
};

/* Which cycles and instructions a tenant gets. It only ever moves down this list. */
enum cpi_source {
	CPI_PLAIN,
	CPI_PLAIN_UNLESS_GUEST, /* A VM that has not been seen in guest mode: it may be emulated. */
	CPI_GUEST,
};

struct accumulator {
	struct tenant tenant;
	bool active; /* It gets a sample in this interval. */
	enum cpi_source cpi_source;
	struct slot sums;
	uint64_t places;
	struct slot *vcpu_sums; /* By rising number. */
	size_t vcpu_count;
	struct holder *holders; /* By rising id. */
	size_t holder_count;
	int64_t neighbour_wait_ns, quota_wait_ns;
	struct cache_time *caches; /* By rising cache. */
	size_t cache_count;
	struct process_time *processes; /* By name, and only where the tenant's own says little. */
	size_t process_count;

	/* Of the last sample. */
	struct vcpu *vcpus;
	struct cache_time *sample_caches;
	struct process_time busiest;

	/* The host is asked for its name by a cgroup in it, or else by its process. */
	char *leaf_path;
	int vm_pid;
	int64_t ask_ns; /* When to ask again, or 0. */
	unsigned asks;
	struct name_file name_file;
};

void accumulator_free(struct accumulator *accumulator); /* Accepts NULL. */

void accumulator_charge(struct accumulator *accumulator, const struct slot *slot,
			const struct cpu_place *cpu, const struct slot_layout *layout);

/* It waited while that tenant had the CPU. NULL is a neighbour that is not reported. */
void accumulator_add_holder(struct accumulator *accumulator, const struct tenant *holder,
			    int64_t wait_ns);

/* The interval's sample, without what the cgroup's files tell. The accumulator starts afresh. */
struct sample accumulator_end_interval(struct accumulator *accumulator,
				       const struct slot_layout *layout);
