/* Sums CPU time, waits, switches and perf events per owner, on each CPU by itself.
 *
 * There is one counter per event and CPU, however many cgroups there are. It is read only when the
 * CPU passes to another tenant, and the difference goes to the one that leaves.
 *
 * sched_switch holds the run-queue lock, and an allocation that wakes kswapd takes it again. So all
 * maps are allocated when they are made, and none is task storage. The ring wakes its reader from
 * an irq_work, after the lock is released. */
#include "bpf/requests.h"
#include "bpf/slots.h"
#include "bpf/waits.h"

char LICENSE[] SEC("license") = "Dual MIT/GPL";

/* What the kernel was built to keep. */
bool has_wait, has_holders, has_io_bytes;

extern const struct rq runqueues __ksym __weak;

static __always_inline bool knows_wait(void)
{
	return bpf_core_field_exists(struct task_struct, sched_info);
}

static __always_inline bool knows_io_bytes(void)
{
	return bpf_core_field_exists(struct task_io_accounting, read_bytes);
}

/* The time of the scheduler's latest update on the task's CPU, which at a switch is the present. */
static __always_inline __u64 queue_clock_ns(const struct task_struct *task)
{
	return knows_queues() ? task->se.cfs_rq->rq->clock : 0;
}

/* CPU time is the scheduler's own sum, as in cpu.stat: it leaves out what a hypervisor stole. */
static __always_inline struct task_totals totals_of(const struct task_struct *task,
						    __u64 runtime_ns)
{
	return (struct task_totals){ runtime_ns, task->nivcsw,
				     knows_io_bytes() ? task->ioac.read_bytes : 0,
				     knows_io_bytes() ? task->ioac.write_bytes : 0 };
}

static __always_inline struct slot *charge_task(struct cpu_state *cpu,
						const struct task_struct *task, __u64 runtime_ns)
{
	struct slot *const slot = slot_at(cpu, cpu->slot);
	struct task_totals now;

	if (!slot)
		return NULL;
	now = totals_of(task, runtime_ns);
	slot->cpu_ns += now.runtime_ns - cpu->charged.runtime_ns;
	slot->preemptions += now.preemptions - cpu->charged.preemptions;
	if (now.read_bytes != cpu->charged.read_bytes)
		slot->read_bytes += now.read_bytes - cpu->charged.read_bytes;
	if (now.written_bytes != cpu->charged.written_bytes)
		slot->written_bytes += now.written_bytes - cpu->charged.written_bytes;
	return slot;
}

/* From here on, the CPU's time is this task's. */
static __always_inline void follow(struct cpu_state *cpu, const struct task_struct *task,
				   __u64 runtime_ns)
{
	const struct owner owner = owner_of(task);

	cpu->pid = task->pid;
	cpu->since_ns = task->se.exec_start;
	if (task->pid)
		cpu->charged = totals_of(task, runtime_ns);
	if (same_owner(&owner, &cpu->owner))
		return;
	if (event_count && !same_tenant(&owner, &cpu->owner))
		charge_events(cpu, owner.key);
	cpu->owner = owner;
	cpu->slot = find_slot(cpu, &owner);
}

static __always_inline void note_holder(struct cpu_state *cpu, __u64 now_ns)
{
	const struct turn *const latest = turn_before(cpu, 0);

	if (latest->key != cpu->owner.key || !latest->start_ns)
		begin_turn(cpu, cpu->owner.key, now_ns);
}

static __always_inline void arrive(struct cpu_state *cpu, const struct task_struct *task,
				   __u64 now_ns)
{
	struct slot *const slot = slot_at(cpu, cpu->slot);

	if (slot && knows_wait())
		end_wait(task, slot, now_ns);
	note_holder(cpu, now_ns);
}

/* Some kernels now and then leave a switch unreported, and a short-lived task may have only that
 * one turn. The fair scheduler knows where a turn began; for the others, the last switch bounds it.
 */
static __always_inline __u64 runtime_at_missed_switch(const struct cpu_state *cpu,
						      const struct task_struct *task)
{
	return task->se.sum_exec_runtime -
	       least(task->se.sum_exec_runtime - task->se.prev_sum_exec_runtime,
		     task->se.exec_start - cpu->since_ns);
}

/* Catches up with what has happened to the running task unseen: its switch in, or a move. */
static __always_inline void follow_if_behind(struct cpu_state *cpu, const struct task_struct *task)
{
	const bool missed = task->pid != cpu->pid;
	__u64 runtime_ns, then_ns;

	if (!missed && (!cpu->moved_pid || cpu->moved_pid != task->pid))
		return;
	runtime_ns = missed ? runtime_at_missed_switch(cpu, task) : cpu->moved_runtime_ns;
	if (!missed)
		charge_task(cpu, task, runtime_ns);
	cpu->moved_pid = 0;
	follow(cpu, task, runtime_ns);
	then_ns = queue_clock_ns(task) - (task->se.sum_exec_runtime - runtime_ns);
	if (missed)
		arrive(cpu, task, then_ns);
	else
		note_holder(cpu, then_ns);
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

static __always_inline void catch_up(struct cpu_state *cpu, const struct task_struct *task)
{
	const __u64 runtime_ns = runtime_now(cpu, task);

	follow_if_behind(cpu, task);
	charge_task(cpu, task, runtime_ns);
	follow(cpu, task, runtime_ns);
	note_holder(cpu, queue_clock_ns(task));
	cpu->offset_is_fresh = false;
}

SEC("tp_btf/sched_switch")
int on_switch(const __u64 *arguments)
{
	const struct task_struct *const prev = (void *)arguments[1];
	const struct task_struct *const next = (void *)arguments[2];
	struct cpu_state *const cpu = enter(bpf_get_smp_processor_id());
	const __u64 now_ns = queue_clock_ns(prev);
	struct slot *slot;

	if (!cpu)
		return 0;
	follow_if_behind(cpu, prev);
	slot = charge_task(cpu, prev, prev->se.sum_exec_runtime);
	if (slot)
		slot->switches++;
	follow(cpu, next, next->se.sum_exec_runtime);
	arrive(cpu, next, now_ns);
	cpu->moved_pid = 0;
	if (!cpu->offset_is_fresh && next->pid) {
		cpu->clock_offset = bpf_ktime_get_ns() - next->se.exec_start;
		cpu->offset_is_fresh = true;
	}
	leave(cpu);
	return 0;
}

/* A waiting task is about to leave its CPU's queue, and with it the turns that it waited for. */
SEC("tp_btf/sched_migrate_task")
int on_migration(const __u64 *arguments)
{
	const struct task_struct *const task = (void *)arguments[0];
	struct task_wait *const wait = knows_wait() ? wait_of(task) : NULL;
	struct cpu_state *cpu;
	struct owner owner;
	struct slot *slot;

	if (!wait || wait->charged_ns == task->sched_info.run_delay)
		return 0;
	cpu = enter(bpf_get_smp_processor_id());
	if (!cpu)
		return 0;
	owner = owner_of(task);
	slot = slot_at(cpu, find_slot(cpu, &owner));
	if (slot)
		wait->moved_us += charge_wait(task, wait, slot, task->sched_info.run_delay,
					      queue_clock_ns(task)) /
				  1000;
	if (cpu->slot == NO_SLOT) /* The slots were full, and have been sent. */
		cpu->slot = find_slot(cpu, &cpu->owner);
	leave(cpu);
	return 0;
}

/* The task has just been moved to another cgroup, often by itself. Like cpu.stat, this gives that
 * cgroup all the run time that the scheduler has not added yet. */
static __always_inline void note_move(const struct task_struct *task)
{
	struct cpu_state *const cpu = knows_queues() ? cpu_at(task->se.cfs_rq->rq->cpu) : NULL;

	if (cpu && cpu->pid == task->pid && !cpu->moved_pid) {
		cpu->moved_runtime_ns = task->se.sum_exec_runtime;
		barrier();
		cpu->moved_pid = task->pid;
	}
}

SEC("tp_btf/cgroup_attach_task")
int on_attach(const __u64 *arguments)
{
	const struct cgroup *const cgroup = (void *)arguments[0];

	if (!cgroup->root->hierarchy_id)
		note_move((void *)arguments[2]);
	return 0;
}

/* The cpu controller's part of a move adds that run time, and comes before the tracepoint. */
SEC("?fentry/sched_move_task")
int on_queue_change(const __u64 *arguments)
{
	const struct task_struct *const task = (void *)arguments[0];
	const struct cpu_state *const cpu =
		knows_queues() ? cpu_at(task->se.cfs_rq->rq->cpu) : NULL;

	if (cpu && cpu->owner.key != owner_of(task).key)
		note_move(task);
	return 0;
}

/* Notices what else changes in a task that never leaves its CPU: its name, or its process's cgroup.
 */
SEC("perf_event")
int on_timer(void)
{
	struct cpu_state *const cpu = enter(bpf_get_smp_processor_id());

	if (cpu) {
		catch_up(cpu, bpf_get_current_task_btf());
		leave(cpu);
	}
	return 0;
}

static __always_inline void flush(struct cpu_state *cpu, const struct task_struct *task)
{
	catch_up(cpu, task);
	charge_events(cpu, cpu->owner.key);
	send_slots(cpu->number);
	send_holdings(cpu);
	cpu->slot = find_slot(cpu, &cpu->owner);
}

/* The loader runs this on each CPU in turn, with the plugs that it knew of when it opened the
 * CPU's events. If the answer differs, it opens them again. */
SEC("raw_tp")
int end_interval(const __u64 *arguments)
{
	struct cpu_state *const cpu = enter(bpf_get_smp_processor_id());

	has_wait = knows_wait();
	has_holders = has_wait && knows_queues();
	has_io_bytes = knows_io_bytes();
	if (!cpu)
		return arguments[0];
	flush(cpu, bpf_get_current_task_btf());
	cpu->events_plugs = arguments[0];
	leave(cpu);
	return cpu->plugs;
}

/* The same for the CPU in the argument, from another one. A switch there meanwhile is missed, and
 * made up for. Returns 1 if that CPU was in the middle of one. */
SEC("?raw_tp")
int end_isolated_interval(const __u64 *arguments)
{
	const __u32 number = arguments[0];
	const struct rq *const queue = bpf_per_cpu_ptr(&runqueues, number);
	struct cpu_state *cpu = cpu_at(number);

	if (!cpu || !queue)
		return 0;
	cpu->isolated = true;
	cpu = enter(number);
	if (!cpu)
		return 1;
	flush(cpu, queue->curr);
	leave(cpu);
	return 0;
}

/* At this step, which runs on the CPU itself, perf lets go of it or takes it back. Its tenants
 * have left by then, and the loader cannot ask an offline CPU for their sums. */
SEC("tp_btf/cpuhp_exit")
int on_hotplug(const __u64 *arguments)
{
	const int step = arguments[2];
	struct cpu_state *cpu;

	if (step != bpf_core_enum_value(enum cpuhp_state, CPUHP_AP_PERF_ONLINE))
		return 0;
	cpu = enter(bpf_get_smp_processor_id());
	if (cpu) {
		flush(cpu, bpf_get_current_task_btf());
		cpu->plugs++;
		leave(cpu);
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
