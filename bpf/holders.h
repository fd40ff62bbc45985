/* Who had a CPU while a task waited for it.
 *
 * Each CPU remembers its latest turns. A wait within one turn is that turn's. A longer one is cut
 * into PARTS equal parts, and each goes to whoever ran at a random moment of it. That is unbiased,
 * and costs the same however many turns the wait spans. What is older than all the turns goes to
 * nobody, and the loader counts it as left over. */
#pragma once

#include "bpf/cpu.h"

#define PARTS 4

/* The turn that came so many before the latest. One that has not been yet starts at 0. */
static __always_inline const struct turn *turn_before(const struct cpu_state *cpu, __u64 age)
{
	__u64 position = cpu->turn_count - 1 - age;

	barrier_var(position);
	return &cpu->turns[position % TURNS_MAX];
}

static __always_inline void begin_turn(struct cpu_state *cpu, __u64 key, __u64 now_ns)
{
	cpu->turns[cpu->turn_count++ % TURNS_MAX] = (struct turn){ now_ns, key };
}

static __always_inline void send_holdings(struct cpu_state *cpu)
{
	__u64 size = offsetof(struct holdings_message, holdings) +
		     cpu->held.count * sizeof(struct holding);

	cpu->held.kind = MESSAGE_HOLDINGS;
	barrier_var(size);
	if (cpu->held.count && size <= sizeof(cpu->held))
		send(&cpu->held, size);
	cpu->held.count = 0;
}

__noinline int add_holding(__u64 waiter, __u64 holder, __u64 wait_ns)
{
	struct cpu_state *const cpu = cpu_at(bpf_get_smp_processor_id());
	const __u64 place = hash(hash(waiter, 63) + holder, HOLDING_INDEX_BITS);
	struct holding *holding;
	__u8 position;

	if (!cpu)
		return 0;
	position = cpu->holding_index[place];
	holding = &cpu->held.holdings[position];
	if (position < cpu->held.count && holding->waiter == waiter && holding->holder == holder) {
		holding->wait_ns += wait_ns;
		return 0;
	}
	if (cpu->held.count == HOLDINGS_MAX)
		send_holdings(cpu);
	position = cpu->held.count++;
	cpu->holding_index[place] = position;
	cpu->held.holdings[position] = (struct holding){ waiter, holder, wait_ns };
	return 0;
}

/* A bisection without branches, which the verifier would all have to follow. */
static __always_inline const struct turn *turn_at(const struct cpu_state *cpu, __u64 moment_ns)
{
	__u64 age = 0;

	for (__u64 step = TURNS_MAX / 2; step; step /= 2) {
		__s64 is_later =
			(__s64)(moment_ns - turn_before(cpu, age + step - 1)->start_ns) >> 63;

		barrier_var(is_later);
		age += step & is_later;
	}
	return turn_before(cpu, age);
}

/* The caller holds the run-queue lock of that CPU, so its turns stand still. */
__noinline int charge_holders(__u32 number, __u64 waiter, __u64 from_ns, __u64 to_ns)
{
	const struct cpu_state *const cpu = cpu_at(number);
	const __u64 part_ns = (to_ns - from_ns) / PARTS;
	const struct turn *turn;
	__u64 moment_ns;

	if (!cpu || from_ns >= to_ns)
		return 0;
	turn = turn_before(cpu, 0);
	if (turn->start_ns <= from_ns)
		return turn->start_ns ? add_holding(waiter, turn->key, to_ns - from_ns) : 0;
	moment_ns = from_ns + (part_ns * (bpf_get_prandom_u32() >> 16) >> 16);
	for (int part = 0; part < PARTS; part++, moment_ns += part_ns) {
		turn = turn_at(cpu, moment_ns);
		if (turn->start_ns && turn->start_ns <= moment_ns)
			add_holding(waiter, turn->key, part_ns);
	}
	return 0;
}
