/* A task's waits for a CPU: how long each is, and how much of it a quota caused. */
#pragma once

#include "bpf/holders.h"

#define TASK_BITS 17
#define QUEUES_MAX 8192
#define THROTTLES_KEPT 8
#define BRIEF_WAIT_NS 20000 /* Hardly more than a switch takes, so it needs no holder. */

/* The kernel adds to a task's run_delay at a switch in, and when it moves a waiting task. */
struct task_wait {
	int pid;
	__u32 moved_us;   /* The wait so far, on other CPUs. */
	__u64 charged_ns; /* Of run_delay. */
};

/* By pid. A task that has lost its place loses only the part of one wait that came before a move.
 */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 1 << TASK_BITS);
	__type(key, __u32);
	__type(value, struct task_wait);
} task_waits SEC(".maps");

/* The latest times that a cgroup's queue on one CPU was throttled. The kernel tells only their sum,
 * so each is taken to have ended when the first task noticed it. */
struct throttles {
	__u64 total_ns, count;
	struct throttle {
		__u64 end_ns, length_ns;
	} latest[THROTTLES_KEPT];
};

/* By the queue's address, and only for those that have ever been throttled. */
struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, QUEUES_MAX);
	__type(key, __u64);
	__type(value, struct throttles);
} throttled_queues SEC(".maps");

/* A wait, or its part on one CPU, that has just ended. */
struct wait {
	__u64 waiter, from_ns, to_ns;
	__u64 queue, queue_throttled_ns;
	__u64 throttled_ns; /* A result: the throttling that no earlier wait has met. */
	__u32 cpu;
};

static __always_inline bool knows_queues(void)
{
	return bpf_core_field_exists(struct sched_entity, cfs_rq);
}

/* By its own quota or any above it, in either version of cgroups. The first sum is
 * cpu.stat.local's. Before 6.6 there is only one on the clock of load tracking, which lags on a
 * slowed-down CPU. */
static __always_inline __u64 throttled_total_ns(const struct cfs_rq *queue)
{
	if (bpf_core_field_exists(queue->throttled_clock_self_time))
		return queue->throttled_clock_self_time;
	if (bpf_core_field_exists(queue->throttled_clock_pelt_time))
		return queue->throttled_clock_pelt_time;
	return 0;
}

static __always_inline __u64 least(__u64 a, __u64 b)
{
	return a < b ? a : b;
}

static __always_inline struct throttles *update_throttles(struct wait *wait)
{
	const __u64 total_ns = wait->queue_throttled_ns, wait_ns = wait->to_ns - wait->from_ns;
	const __u64 queue = wait->queue; /* Linux 6.1 takes no key from an argument's memory. */
	struct throttles *throttles = bpf_map_lookup_elem(&throttled_queues, &queue);

	if (!throttles || throttles->total_ns > total_ns) {
		/* More than this wait can hold is from before the monitor started. */
		const struct throttles first = { total_ns > wait_ns + BRIEF_WAIT_NS ? total_ns
										    : 0 };

		bpf_map_update_elem(&throttled_queues, &queue, &first, BPF_ANY);
		throttles = bpf_map_lookup_elem(&throttled_queues, &queue);
	}
	if (throttles && throttles->total_ns != total_ns) {
		wait->throttled_ns = least(total_ns - throttles->total_ns, wait_ns);
		throttles->total_ns = total_ns;
		throttles->latest[throttles->count++ % THROTTLES_KEPT] =
			(struct throttle){ wait->to_ns, wait->throttled_ns };
	}
	return throttles;
}

/* Whoever runs while a task is throttled takes nothing from it. So this goes back through the wait,
 * and looks for holders only between the throttles. */
__noinline int charge_throttled_wait(struct wait *wait)
{
	const struct throttles *const throttles = wait ? update_throttles(wait) : NULL;
	__u64 to_ns;

	if (!throttles)
		return 0;
	to_ns = wait->to_ns;
	for (__u64 age = 1; age <= THROTTLES_KEPT; age++) {
		const struct throttle throttle =
			throttles->latest[(throttles->count - age) % THROTTLES_KEPT];
		const __u64 end_ns = least(throttle.end_ns, to_ns);

		if (end_ns <= wait->from_ns)
			return charge_holders(wait->cpu, wait->waiter, wait->from_ns, to_ns);
		charge_holders(wait->cpu, wait->waiter, end_ns, to_ns);
		to_ns = end_ns - least(throttle.length_ns, end_ns - wait->from_ns);
		add_holding(wait->waiter, KEY_QUOTA, end_ns - to_ns);
	}
	return 0;
}

static __always_inline void explain_wait(const struct task_struct *task, struct slot *slot,
					 __u64 wait_ns, __u64 now_ns)
{
	const struct cfs_rq *const queue = task->se.cfs_rq;
	struct wait wait = { .waiter = slot->owner.key,
			     .from_ns = now_ns - wait_ns,
			     .to_ns = now_ns,
			     .queue = (__u64)queue,
			     .queue_throttled_ns = throttled_total_ns(queue),
			     .cpu = queue->rq->cpu };

	if (!wait.queue_throttled_ns) {
		charge_holders(wait.cpu, wait.waiter, wait.from_ns, wait.to_ns);
		return;
	}
	charge_throttled_wait(&wait);
	slot->throttled_ns += wait.throttled_ns;
}

static __always_inline struct task_wait *wait_of(const struct task_struct *task)
{
	const __u32 place = task->pid & ((1 << TASK_BITS) - 1);
	struct task_wait *const wait = bpf_map_lookup_elem(&task_waits, &place);
	const __u64 run_delay_ns = task->sched_info.run_delay;

	/* A task that has never run is new, and all its wait counts. */
	if (wait && (wait->pid != task->pid || wait->charged_ns > run_delay_ns))
		*wait = (struct task_wait){ task->pid, 0,
					    task->sched_info.pcount ? run_delay_ns : 0 };
	return wait;
}

/* Charges the task's wait up to that run_delay, and returns how long that was. */
static __always_inline __u64 charge_wait(const struct task_struct *task, struct task_wait *wait,
					 struct slot *slot, __u64 run_delay_ns, __u64 now_ns)
{
	const __u64 wait_ns = run_delay_ns - wait->charged_ns;

	wait->charged_ns = run_delay_ns;
	slot->wait_ns += wait_ns;
	if (knows_queues() && wait_ns >= BRIEF_WAIT_NS)
		explain_wait(task, slot, wait_ns, now_ns);
	return wait_ns;
}

/* Global, so that the verifier does not follow each bucket through the rest of the caller. */
__noinline int bucket_of(__u64 wait_ns)
{
	const __u64 bounds_ns[SLOT_BUCKETS - 1] = { WAIT_BOUNDS_NS };

#pragma unroll
	for (int bucket = 0; bucket < SLOT_BUCKETS - 1; bucket++)
		if (wait_ns <= bounds_ns[bucket])
			return bucket;
	return SLOT_BUCKETS - 1;
}

/* For a switch in at that time. The kernel is about to add the time since last_queued to run_delay,
 * or has done so if the switch was missed. */
static __always_inline void end_wait(const struct task_struct *task, struct slot *slot,
				     __u64 now_ns)
{
	struct task_wait *const wait = wait_of(task);
	const __u64 queued_ns = task->sched_info.last_queued;
	__u64 wait_ns = queued_ns && queued_ns < now_ns ? now_ns - queued_ns : 0;

	if (!wait)
		return;
	wait_ns = charge_wait(task, wait, slot, task->sched_info.run_delay + wait_ns, now_ns);
	wait_ns += wait->moved_us * 1000ull;
	wait->moved_us = 0;
	slot->waits[(__u32)bucket_of(wait_ns) % SLOT_BUCKETS]++;
	if (wait_ns > slot->longest_wait_ns)
		slot->longest_wait_ns = wait_ns;
}
