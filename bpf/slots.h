/* A CPU's sums, in a slot for each owner. They are sent once an interval, or when all are taken. */
#pragma once

#include "bpf/cpu.h"
#include "bpf/owner.h"

#define NO_SLOT SLOTS_MAX

__u64 lost_ns; /* CPU time that a full ring dropped. Else that would look like a quiet host. */

/* Indexed by event * cpu_count + CPU. */
struct {
	__uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(__u32));
} counters SEC(".maps");

/* Global, so that the verifier walks its loop once and not once for each caller's state. */
__noinline int send_slots(__u32 number)
{
	struct cpu_state *const cpu = cpu_at(number);
	__s64 dropped_ns = 0;
	__u64 size;

	if (!cpu)
		return 0;
	cpu->sums.cpu = number;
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

static __always_inline bool is_slot_of(struct cpu_state *cpu, __u32 position,
				       const struct owner *owner)
{
	const struct slot *const slot = slot_at(cpu, position);

	return slot && position < cpu->sums.count && same_owner(&slot->owner, owner);
}

static __always_inline __u32 add_slot(struct cpu_state *cpu, const struct owner *owner)
{
	struct slot *slot;

	if (cpu->sums.count == SLOTS_MAX)
		send_slots(cpu->number);
	slot = slot_at(cpu, cpu->sums.count);
	if (!slot)
		return NO_SLOT;
	__builtin_memset(slot, 0, offsetof(struct slot, events));
	for (__u32 i = 0; i < EVENTS_MAX && i < event_count; i++)
		slot->events[i] = (struct event_sum){ 0 };
	slot->owner = *owner;
	return cpu->sums.count++;
}

/* An owner has two places in the index. Losing both only costs it a second slot. */
static __always_inline __u32 find_slot(struct cpu_state *cpu, const struct owner *owner)
{
	const __u64 place = hash(owner->key + owner->vcpu + owner->process[0] + owner->process[1],
				 SLOT_INDEX_BITS);
	__u8 *const pair = &cpu->slot_index[place & ((1 << SLOT_INDEX_BITS) - 2)];

	if (owner->key == KEY_IDLE)
		return NO_SLOT;
	if (is_slot_of(cpu, pair[0], owner))
		return pair[0];
	if (is_slot_of(cpu, pair[1], owner))
		return pair[1];
	pair[1] = pair[0];
	pair[0] = add_slot(cpu, owner);
	return pair[0];
}

/* Times double the cost of a read, so only those events have them that can lose their counter. */
static __always_inline bool read_event(struct cpu_state *cpu, __u32 position,
				       struct bpf_perf_event_value *value)
{
	const __u32 key = position * cpu_count + cpu->number;

	if (timed_events & 1 << position)
		return !bpf_perf_event_read_value(&counters, key, value, sizeof(*value));
	value->counter = bpf_perf_event_read(&counters, key);
	return (__s64)value->counter >= 0;
}

/* The events of guest mode are read only where a VM's turn begins or ends. Without the beginning,
 * the VM would get the times of others' turns, and the counts of a hypervisor that is not known. */
static __always_inline void charge_events(struct cpu_state *cpu, __u64 next_key)
{
	const __u32 charged = KEY_VM_PID(cpu->owner.key) ? event_count : plain_event_count;
	const __u32 wanted = KEY_VM_PID(next_key) ? event_count : charged;
	struct slot *const slot = slot_at(cpu, cpu->slot);
	const __u32 spoiled = cpu->plugs == cpu->events_plugs ? cpu->unread : ~0u;
	struct bpf_perf_event_value now = { 0 };
	__u64 enabled_ns = 0;

	/* An event without times of its own has those of the event before it, or counts always. */
	if (!(timed_events & 1))
		now.enabled = now.running = bpf_ktime_get_ns();
	/* The masks live in the map, where the verifier does not follow each of their values. */
	cpu->unread = 0;
	for (__u32 i = 0; i < EVENTS_MAX && i < event_count && i < wanted; i++) {
		struct bpf_perf_event_value *const before = &cpu->readings[i];

		/* A failed read spoils this difference and the next. */
		if (!read_event(cpu, i, &now)) {
			cpu->unread |= 1 << i;
			continue;
		}
		if (slot && i < charged && !(spoiled & 1 << i)) {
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
		slot->unread |= (spoiled | cpu->unread) & ((1 << charged) - 1);
	}
}
