/* What each CPU keeps, and the ring through which it reaches the loader. */
#pragma once

#include "vmlinux.h"

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#include "bpf/monitor.h"

#define SLOT_INDEX_BITS 10
#define HOLDING_INDEX_BITS 10
#define TURNS_MAX 1024

/* Set by the loader. The verifier removes the code for what is not in use. */
const volatile __u32 event_count;
const volatile __u32 plain_event_count; /* Those after them count only in guest mode. */
const volatile __u32 timed_events;      /* A bit for each whose running time must be read. */
const volatile __u32 cpu_count;
const volatile __u32 ring_wake_bytes;
const volatile __s64 max_lag_ns; /* The longest time between two scheduler ticks. */

/* From when a key had the CPU, on the run queue's clock. */
struct turn {
	__u64 start_ns, key;
};

/* What the kernel has added up for a task. */
struct task_totals {
	__u64 runtime_ns, preemptions, read_bytes, written_bytes;
};

/* Whoever changes it has entered it: see enter(). What every switch needs comes first. */
struct cpu_state {
	struct owner owner; /* Remembered from the switch in: a running task can change cgroup. */
	__u32 slot;         /* The owner's, or NO_SLOT. */
	int pid;            /* The running task, */
	struct task_totals charged; /* and how much of its totals has been charged. */
	__u64 since_ns;             /* When that was, on the scheduler's clock. */
	__u32 number;
	__u32 busy;
	__u32 turn_count;       /* All that there have been. */
	int moved_pid;          /* A task that was moved to another cgroup while it ran here, */
	__u64 moved_runtime_ns; /* and its run time then. */
	bool isolated;          /* It is never interrupted, so other CPUs collect its sums. */
	bool offset_is_fresh;
	__u32 plugs;        /* How often the CPU has gone offline or come online, */
	__u32 events_plugs; /* and how often it had when its events were opened. */
	__u32 unread;       /* A bit for each of the readings that failed. */
	__s64 clock_offset; /* The monotonic clock less the scheduler's. */
	struct bpf_perf_event_value readings[EVENTS_MAX];
	struct slots_message sums;
	struct holdings_message held;
	/* From hashes to positions in those two. Never cleared: entries are checked on use. */
	__u8 slot_index[1 << SLOT_INDEX_BITS], holding_index[1 << HOLDING_INDEX_BITS];
	struct turn turns[TURNS_MAX];
} __attribute__((aligned(64)));

_Static_assert(SLOTS_MAX < 256 && HOLDINGS_MAX <= 256, "a position fits a byte");

/* Indexed by CPU, because a per-CPU map's values are limited to 32 KB. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__type(key, __u32);
	__type(value, struct cpu_state);
} cpus SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
} ring SEC(".maps");

static __always_inline struct cpu_state *cpu_at(__u32 number)
{
	return bpf_map_lookup_elem(&cpus, &number);
}

/* Returns NULL if the state is in use. Most programs run with interrupts off, so that happens only
 * when one interrupts the end of an interval, or meets another CPU on an isolated one's state. */
static __always_inline struct cpu_state *enter(__u32 number)
{
	struct cpu_state *const cpu = cpu_at(number);

	if (!cpu || (cpu->isolated ? __sync_lock_test_and_set(&cpu->busy, 1) : cpu->busy))
		return NULL;
	cpu->busy = 1;
	cpu->number = number;
	barrier();
	return cpu;
}

static __always_inline void leave(struct cpu_state *cpu)
{
	barrier();
	if (cpu->isolated)
		__sync_lock_test_and_set(&cpu->busy, 0);
	else
		cpu->busy = 0;
}

/* So many of a value's best-mixed bits. */
static __always_inline __u64 hash(__u64 value, int bits)
{
	return value * 0x9e3779b97f4a7c15ull >> (64 - bits);
}

/* The loader drains the ring every interval anyway, so it is woken only to prevent a loss. */
static __always_inline long send(void *message, __u64 size)
{
	const bool filling = bpf_ringbuf_query(&ring, BPF_RB_AVAIL_DATA) + size > ring_wake_bytes;

	return bpf_ringbuf_output(&ring, message, size,
				  filling ? BPF_RB_FORCE_WAKEUP : BPF_RB_NO_WAKEUP);
}
