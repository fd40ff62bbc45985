/* Sums CPU time, wait, switches and perf events per owner, on each CPU by itself.
 *
 * There is one counter per event and CPU, however many cgroups there are. It is read only when the
 * CPU passes to another owner, and the difference goes to the owner that leaves. Sums reach the
 * ring buffer once an interval, or when a CPU's slots are full.
 *
 * sched_switch holds the run-queue lock, and an allocation that wakes kswapd takes it again. So all
 * maps are allocated when they are made, and none is task storage. The ring wakes its reader from
 * an irq_work, after the lock is released. */
#include "vmlinux.h"

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#include "bpf/monitor.h"
#include "bpf/owner.h"

#define INDEX_BITS 11
#define NO_SLOT SLOTS_MAX
#define TASKS_MAX 65536 /* Beyond it, those that ran longest ago are forgotten. */

char LICENSE[] SEC("license") = "Dual MIT/GPL";

/* Set by the loader. The verifier removes the code for events that are not in use. */
const volatile __u32 event_count;
const volatile bool events_are_pinned; /* They count all the time, or fail to read. */
const volatile __u32 cpu_count;
const volatile __u32 ring_wake_bytes;
const volatile __s64 max_lag_ns; /* The longest time between two scheduler ticks. */

__u64 lost_ns; /* CPU time that a full ring dropped. Else that would look like a quiet host. */
bool has_wait; /* The kernel has CONFIG_SCHED_INFO. */

/* Only its own CPU touches it, and with interrupts off, but for the case that busy guards. */
struct cpu_state {
	struct owner owner; /* Remembered from the switch in: a running task can change cgroup. */
	__u32 slot;         /* The owner's, or NO_SLOT. */
	int pid;            /* The running task, */
	__u64 runtime_ns;   /* and how much of its run time has been charged. */
	__u64 run_delay_ns; /* Its wait and its preemptions, as they were when it came. */
	__u64 preemptions;
	__u64 since_ns;     /* When that was, on the scheduler's clock. */
	__s64 clock_offset; /* The monotonic clock less the scheduler's. */
	bool offset_is_fresh;
	bool busy;
	__u32 plugs;        /* How often the CPU has gone offline or come online, */
	__u32 events_plugs; /* and how often it had when its events were opened. */
	__u32 unread;       /* A bit for each of the readings that failed. */
	struct bpf_perf_event_value readings[EVENTS_MAX];
	__u16 index[1 << INDEX_BITS]; /* Hash to slot. Never cleared: entries are checked on use. */
	struct slots_message sums;
};

/* Indexed by CPU, because a per-CPU map's values are limited to 32 KB. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__type(key, __u32);
	__type(value, struct cpu_state);
} cpus SEC(".maps");

/* Indexed by event * cpu_count + CPU. */
struct {
	__uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(__u32));
} counters SEC(".maps");

/* How much of a task's wait has been charged. The value at the switch in would not do: the wait
 * before a migration has been added to that already. */
struct charged_wait {
	__u64 start_ns; /* Tells the task from an earlier one at the same address. */
	__u64 run_delay_ns;
};

/* By the task's address. The kernel reuses those, so tasks that have ended leave few entries. */
struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, TASKS_MAX);
	__type(key, __u64);
	__type(value, struct charged_wait);
} charged_waits SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
} ring SEC(".maps");

static __always_inline struct cpu_state *this_cpu(void)
{
	const __u32 cpu = bpf_get_smp_processor_id();

	return bpf_map_lookup_elem(&cpus, &cpu);
}

/* The loader drains the ring every interval anyway, so it is woken only to prevent a loss. */
static __always_inline long send(void *message, __u64 size)
{
	const bool filling = bpf_ringbuf_query(&ring, BPF_RB_AVAIL_DATA) + size > ring_wake_bytes;

	return bpf_ringbuf_output(&ring, message, size,
				  filling ? BPF_RB_FORCE_WAKEUP : BPF_RB_NO_WAKEUP);
}

/* Global, so that the verifier walks its loop once and not once for each caller's state. */
__noinline int send_sums(void)
{
	struct cpu_state *const cpu = this_cpu();
	__s64 dropped_ns = 0;
	__u64 size;

	if (!cpu)
		return 0;
	cpu->sums.cpu = bpf_get_smp_processor_id();
	size = offsetof(struct slots_message, slots) + cpu->sums.count * sizeof(struct slot);
	barrier_var(size);
	if (size > sizeof(cpu->sums) || send(&cpu->sums, size)) {
		for (__u32 i = 0; i < SLOTS_MAX && i < cpu->sums.count; i++)
			dropped_ns += cpu->sums.slots[i].cpu_ns;
		__sync_fetch_and_add(&lost_ns, dropped_ns > 0 ? dropped_ns : 0);
	}
	cpu->sums.count = 0;
	cpu->slot = NO_SLOT;
	return 0;
}

static __always_inline struct slot *slot_at(struct cpu_state *cpu, __u64 position)
{
	barrier_var(position); /* Keeps the bound on the register that the verifier follows. */
	if (position >= SLOTS_MAX)
		return NULL;
	barrier_var(position); /* Else the address may be computed before the bound is known. */
	return &cpu->sums.slots[position];
}

static __always_inline bool holds_owner(struct cpu_state *cpu, __u32 position)
{
	const struct slot *const slot = slot_at(cpu, position);

	return slot && position < cpu->sums.count && same_owner(&slot->owner, &cpu->owner);
}

static __always_inline __u32 add_slot(struct cpu_state *cpu)
{
	struct slot *slot;

	if (cpu->sums.count == SLOTS_MAX)
		send_sums();
	slot = slot_at(cpu, cpu->sums.count);
	if (!slot)
		return NO_SLOT;
	__builtin_memset(slot, 0, offsetof(struct slot, events));
	for (__u32 i = 0; i < EVENTS_MAX && i < event_count; i++)
		slot->events[i] = (struct event_sum){ 0 };
	slot->owner = cpu->owner;
	return cpu->sums.count++;
}

/* An owner has two places in the index. Losing both only costs it a second slot. */
static __always_inline __u32 find_slot(struct cpu_state *cpu)
{
	const __u64 hash = owner_hash(&cpu->owner) >> (64 - INDEX_BITS);
	__u16 *const pair = &cpu->index[hash & ((1 << INDEX_BITS) - 2)];

	if (!cpu->owner.cgroup_id)
		return NO_SLOT;
	if (holds_owner(cpu, pair[0]))
		return pair[0];
	if (holds_owner(cpu, pair[1]))
		return pair[1];
	pair[1] = pair[0];
	pair[0] = add_slot(cpu);
	return pair[0];
}

static __always_inline bool read_event(__u32 key, struct bpf_perf_event_value *value)
{
	if (!events_are_pinned)
		return !bpf_perf_event_read_value(&counters, key, value, sizeof(*value));
	value->counter = bpf_perf_event_read(&counters, key);
	value->enabled = value->running = bpf_ktime_get_ns();
	return (__s64)value->counter >= 0;
}

static __always_inline void charge_events(struct cpu_state *cpu)
{
	struct slot *const slot = slot_at(cpu, cpu->slot);
	const __u32 cpu_number = bpf_get_smp_processor_id();
	__u64 enabled_ns = 0;
	const __u32 spoiled = cpu->plugs == cpu->events_plugs ? cpu->unread : ~0u;

	/* The masks live in the map, where the verifier does not follow each of their values. */
	cpu->unread = 0;
	for (__u32 i = 0; i < EVENTS_MAX && i < event_count; i++) {
		struct bpf_perf_event_value now, *const before = &cpu->readings[i];

		/* A failed read spoils this difference and the next. */
		if (!read_event(i * cpu_count + cpu_number, &now)) {
			cpu->unread |= 1 << i;
			continue;
		}
		if (slot && !(spoiled & 1 << i)) {
			const __u64 running_ns = now.running - before->running;

			enabled_ns = now.enabled - before->enabled;
			slot->events[i].count += now.counter - before->counter;
			slot->events[i].missed_ns += enabled_ns - running_ns;
			if (running_ns)
				slot->ran |= 1 << i;
		}
		*before = now;
	}
	if (slot) {
		slot->enabled_ns += enabled_ns;
		slot->unread |= spoiled | cpu->unread;
	}
}

static __always_inline __u64 run_delay_ns(const struct task_struct *task)
{
	return bpf_core_field_exists(task->sched_info) ? task->sched_info.run_delay : 0;
}

/* The kernel adds a wait just after the switch in, so it is charged when the task leaves. A task
 * that is not remembered is charged what has been added since it came. */
static __always_inline __u64 take_wait(const struct cpu_state *cpu, const struct task_struct *task)
{
	const __u64 address = (__u64)task;
	const struct charged_wait now = { task->start_time, run_delay_ns(task) };
	struct charged_wait *const charged = bpf_map_lookup_elem(&charged_waits, &address);
	__u64 before_ns = cpu->run_delay_ns;

	if (charged && charged->start_ns == now.start_ns)
		before_ns = charged->run_delay_ns;
	if (charged)
		*charged = now;
	else
		bpf_map_update_elem(&charged_waits, &address, &now, BPF_NOEXIST);
	return now.run_delay_ns - before_ns;
}

/* CPU time is the scheduler's own sum, as in cpu.stat: it leaves out what a hypervisor stole. */
static __always_inline struct slot *charge_task(struct cpu_state *cpu,
						const struct task_struct *task, __u64 runtime_ns)
{
	struct slot *const slot = slot_at(cpu, cpu->slot);

	if (!slot)
		return NULL;
	slot->cpu_ns += runtime_ns - cpu->runtime_ns;
	slot->wait_ns += take_wait(cpu, task);
	slot->preemptions += task->nivcsw - cpu->preemptions;
	return slot;
}

static __always_inline void follow(struct cpu_state *cpu, const struct task_struct *task,
				   __u64 runtime_ns)
{
	const struct owner owner = owner_of(task);

	cpu->pid = task->pid;
	cpu->runtime_ns = runtime_ns;
	cpu->run_delay_ns = run_delay_ns(task);
	cpu->preemptions = task->nivcsw;
	cpu->since_ns = task->se.exec_start;
	if (same_owner(&owner, &cpu->owner))
		return;
	if (event_count)
		charge_events(cpu);
	cpu->owner = owner;
	cpu->slot = find_slot(cpu);
}

/* Some kernels now and then leave a switch unreported, and a short-lived task may have only that
 * one turn. The fair scheduler knows where a turn began; for the others, the last switch bounds it.
 */
static __always_inline void follow_if_missed(struct cpu_state *cpu, const struct task_struct *task)
{
	__u64 turn_ns, unseen_ns;

	if (task->pid == cpu->pid)
		return;
	turn_ns = task->se.sum_exec_runtime - task->se.prev_sum_exec_runtime;
	unseen_ns = task->se.exec_start - cpu->since_ns;
	follow(cpu, task, task->se.sum_exec_runtime - (turn_ns < unseen_ns ? turn_ns : unseen_ns));
}

/* The scheduler's sum for a running task dates from exec_start, up to a tick ago, which would
 * blur a short interval. exec_start is on a clock that BPF cannot read, but at a switch it is the
 * present, which gives the offset; stolen time then moves that, so it is kept within bounds. */
static __always_inline __u64 runtime_now(struct cpu_state *cpu, const struct task_struct *task)
{
	const __s64 offset_and_lag = bpf_ktime_get_ns() - task->se.exec_start;

	if (!task->pid)
		return 0;
	if (cpu->clock_offset > offset_and_lag)
		cpu->clock_offset = offset_and_lag;
	if (cpu->clock_offset < offset_and_lag - max_lag_ns)
		cpu->clock_offset = offset_and_lag - max_lag_ns;
	return task->se.sum_exec_runtime + (offset_and_lag - cpu->clock_offset);
}

static __always_inline void catch_up(struct cpu_state *cpu)
{
	const struct task_struct *const task = bpf_get_current_task_btf();
	const __u64 runtime_ns = runtime_now(cpu, task);

	follow_if_missed(cpu, task);
	charge_task(cpu, task, runtime_ns);
	follow(cpu, task, runtime_ns);
	cpu->offset_is_fresh = false;
}

SEC("tp_btf/sched_switch")
int on_switch(const __u64 *arguments)
{
	const struct task_struct *const prev = (void *)arguments[1];
	const struct task_struct *const next = (void *)arguments[2];
	struct cpu_state *const cpu = this_cpu();
	struct slot *slot;

	if (!cpu)
		return 0;
	follow_if_missed(cpu, prev);
	slot = charge_task(cpu, prev, prev->se.sum_exec_runtime);
	if (slot)
		slot->switches++;
	follow(cpu, next, next->se.sum_exec_runtime);
	if (!cpu->offset_is_fresh && next->pid) {
		cpu->clock_offset = bpf_ktime_get_ns() - next->se.exec_start;
		cpu->offset_is_fresh = true;
	}
	return 0;
}

/* Notices a task that was moved to another cgroup and never leaves its CPU. */
SEC("perf_event")
int on_timer(void)
{
	struct cpu_state *const cpu = this_cpu();

	if (cpu && !cpu->busy)
		catch_up(cpu);
	return 0;
}

/* Interrupts may be on here, so the timer is held off. */
static __always_inline void flush(struct cpu_state *cpu)
{
	cpu->busy = true;
	barrier();
	catch_up(cpu);
	charge_events(cpu);
	send_sums();
	cpu->slot = find_slot(cpu);
	barrier();
	cpu->busy = false;
}

/* The loader runs this on each CPU in turn, with the plugs that it knew of when it opened the
 * CPU's events. If the answer differs, it opens them again. */
SEC("raw_tp")
int end_interval(const __u64 *arguments)
{
	struct cpu_state *const cpu = this_cpu();

	if (!cpu)
		return 0;
	has_wait = bpf_core_field_exists(struct task_struct, sched_info);
	flush(cpu);
	cpu->events_plugs = arguments[0];
	return cpu->plugs;
}

/* At this step, which runs on the CPU itself, perf lets go of it or takes it back. Its tenants
 * have left by then, and the loader cannot ask an offline CPU for their sums. */
SEC("tp_btf/cpuhp_exit")
int on_hotplug(const __u64 *arguments)
{
	const int step = arguments[2];
	struct cpu_state *const cpu = this_cpu();

	if (cpu && step == bpf_core_enum_value(enum cpuhp_state, CPUHP_AP_PERF_ONLINE)) {
		flush(cpu);
		cpu->plugs++;
	}
	return 0;
}

/* A cgroup may be gone before the interval ends, so its name travels ahead of its sums. */
static __always_inline void announce(const struct cgroup *cgroup, enum message_kind kind)
{
	struct cgroup_message message = { .kind = kind, .id = cgroup->kn->id };

	if (cgroup->root->hierarchy_id) /* Version 1. */
		return;
	message.parent_id = cgroup->self.parent->cgroup->kn->id;
	bpf_probe_read_kernel_str(message.name, sizeof(message.name), cgroup->kn->name);
	send(&message, sizeof(message));
}

SEC("tp_btf/cgroup_mkdir")
int on_mkdir(const __u64 *arguments)
{
	announce((void *)arguments[0], MESSAGE_CGROUP_MADE);
	return 0;
}

SEC("tp_btf/cgroup_rmdir")
int on_rmdir(const __u64 *arguments)
{
	announce((void *)arguments[0], MESSAGE_CGROUP_REMOVED);
	return 0;
}
