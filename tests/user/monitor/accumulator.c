/* Which cycles and instructions a tenant gets, from slots made by hand. */
#include "user/monitor/accumulator.h"

#include "tests/support/support.h"
#include "user/base/clock.h"
#include "user/base/memory.h"

#define TURN_NS (10 * NS_PER_MS)
#define GUEST_PAIR 0xc

static struct slot_layout layout;
static struct accumulator *tenant;

static void begin(const char *kind)
{
	layout.counters = (struct counters){
		.events = { event_cycles, event_instructions, event_cycles, event_instructions },
		.kinds = { COUNT_CYCLES, COUNT_INSTRUCTIONS, COUNT_CYCLES, COUNT_INSTRUCTIONS },
		.count = 4,
		.has_guest_pair = true,
	};
	layout.counters.events[2].guest_only = layout.counters.events[3].guest_only = true;
	tenant = xcalloc(1, sizeof(*tenant));
	tenant->tenant = (struct tenant){ .kind = xstrdup(kind), .cgroup = xstrdup("/a") };
}

static void end(void)
{
	accumulator_free(tenant);
}

TestSuite(accumulator, .fini = end);

/* A turn of a QEMU's thread: 9,000 cycles and 3,000 instructions, of which these are the guest's.
 */
static struct slot turn(uint32_t vcpu, uint64_t cycles, uint64_t instructions)
{
	return (struct slot){ .owner = { .key = TENANT_KEY(5, 90), .vcpu = vcpu },
			      .ran = 0xf,
			      .enabled_ns = TURN_NS,
			      .events = { { .count = 9000 },
					  { .count = 3000 },
					  { .count = cycles },
					  { .count = instructions } } };
}

static void charge(struct slot slot)
{
	accumulator_charge(tenant, &slot, &(struct cpu_place){ 0 }, &layout);
}

static struct sample expect_counts(int64_t cycles, int64_t instructions)
{
	const struct sample sample = accumulator_end_interval(tenant, &layout);

	cr_expect_eq(sample.counts[COUNT_CYCLES], cycles);
	cr_expect_eq(sample.counts[COUNT_INSTRUCTIONS], instructions);
	return sample;
}

Test(accumulator, a_vm_and_its_vcpus_have_their_guest_mode_counts)
{
	struct sample sample;

	begin("vm");
	charge(turn(0, 0, 0));
	charge(turn(1, 2000, 1000));
	charge(turn(2, 0, 0)); /* It only polled. */
	sample = expect_counts(2000, 1000);
	cr_expect(sample.vcpus[0].cycles == 2000 && sample.vcpus[0].instructions == 1000);
	cr_expect(sample.vcpus[1].cycles == 0 && sample.vcpus[1].instructions == 0);
}

Test(accumulator, a_vm_never_returns_to_its_plain_counts)
{
	struct slot unread = turn(1, 0, 0);

	begin("vm");
	charge(turn(0, 2000, 1000)); /* Its vCPU threads have no names. */
	expect_counts(2000, 1000);
	charge(turn(0, 0, 0));
	expect_counts(0, 0);
	unread.unread = GUEST_PAIR;
	charge(unread);
	expect_counts(UNKNOWN, UNKNOWN);
}

Test(accumulator, an_emulated_vm_keeps_its_plain_counts)
{
	begin("vm");
	for (int i = 0; i < 2; i++) {
		charge(turn(1, 0, 0));
		cr_expect_eq(expect_counts(9000, 3000).vcpus[0].cycles, 9000);
	}
}

Test(accumulator, a_new_vm_whose_guest_pair_had_no_counter_has_no_counts)
{
	struct slot starved = turn(1, 0, 0);

	begin("vm");
	starved.ran &= ~GUEST_PAIR;
	charge(starved);
	expect_counts(UNKNOWN, UNKNOWN);
}

Test(accumulator, the_guest_pair_is_scaled_by_its_own_share)
{
	struct slot slot = turn(1, 2000, 1000);

	begin("vm");
	slot.events[0].missed_ns = slot.events[1].missed_ns = TURN_NS * 3 / 4;
	slot.events[2].missed_ns = slot.events[3].missed_ns = TURN_NS / 2;
	charge(slot);
	cr_expect_eq(expect_counts(4000, 2000).counted, 0.5);
}

Test(accumulator, a_container_keeps_its_plain_counts_even_with_a_vm_inside)
{
	begin("container");
	charge(turn(1, 2000, 1000));
	expect_counts(9000, 3000);
}
