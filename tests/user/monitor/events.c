/* Expected counts are worked by hand; encodings are those of perf_event_open(2). */
#include "user/monitor/events.h"

#include "tests/support/support.h"
#include "user/base/clock.h"
#include "user/base/error.h"
#include "user/trace/interval.h"

#define SLICE_NS (10 * NS_PER_MS)

static struct slot counted(uint64_t cycles, uint64_t missed_ns)
{
	return (struct slot){ .ran = 1,
			      .enabled_ns = SLICE_NS,
			      .events = { { cycles, missed_ns } } };
}

/* The cycles of a tenant that had one good slot, on another CPU, beside this one. */
static int64_t total_with(struct slot slot, double *share)
{
	const struct slot good = counted(30000000, 0);
	struct slot sums = { 0 };

	events_add(&event_cycles, 1, &good, &sums);
	events_add(&event_cycles, 1, &slot, &sums);
	return events_total(&sums, 0, share);
}

static void expect_spoils(struct slot slot)
{
	double share = 7;

	cr_expect_eq(total_with(slot, &share), UNKNOWN);
	cr_expect_eq(share, 7);
}

Test(events, slots_add_up_and_multiplexed_ones_are_scaled)
{
	double share;

	cr_expect_eq(total_with(counted(20000000, 0), &share), 50000000);
	cr_expect_eq(share, 1);
	cr_expect_eq(total_with(counted(15000000, SLICE_NS / 2), &share), 60000000);
	cr_expect_eq(share, 0.75);
}

Test(events, a_failed_read_is_absent_and_not_a_partial_sum)
{
	expect_spoils((struct slot){ .unread = 1 });
}

Test(events, more_cycles_than_any_cpu_does_are_absent)
{
	expect_spoils(counted(15 * SLICE_NS, 0)); /* 15 GHz, though 9 with the good slot. */
}

Test(events, wrapped_differences_are_absent)
{
	struct slot backwards = counted(1000, 0);

	backwards.enabled_ns = -SLICE_NS;
	expect_spoils(backwards);
	expect_spoils(counted(-1000, 0));
	expect_spoils(counted(UINT64_C(1) << 32, 0));
	expect_spoils(counted(1000, -SLICE_NS));
	expect_spoils(counted(1000, 2 * SLICE_NS));
}

Test(events, a_counter_that_stops_counting_is_absent_but_no_misses_are_zero)
{
	const struct slot none = counted(0, 0);
	struct slot sums = { 0 };
	struct event misses;
	double share;

	expect_spoils(none);
	cr_assert_eq(event_parse("cache-misses", &misses, ERROR), 0);
	events_add(&misses, 1, &none, &sums);
	cr_expect_eq(events_total(&sums, 0, &share), 0);
}

Test(events, no_or_next_to_no_running_time_is_absent)
{
	/* The first never ran, though the skew between reads makes it look as if it had. */
	const struct slot slots[] = { { .enabled_ns = 2000, .events = { { 0, 1800 } } },
				      counted(900, SLICE_NS - 300),
				      { .enabled_ns = 0 } };
	double share;

	for (size_t i = 0; i < 3; i++)
		cr_expect_eq(events_total(&slots[i], 0, &share), UNKNOWN, "slot %zu", i);
}

Test(events, a_steady_rate_is_recovered_however_it_is_multiplexed)
{
	uint64_t seed = 1;

	for (int round = 0; round < 200; round++) {
		const uint64_t rate = 1 + draw(&seed, 5), slices = 1 + draw(&seed, 20);
		struct slot sums = { 0 };
		double share;

		for (uint64_t i = 0; i < slices; i++) {
			const uint64_t missed_ns = draw(&seed, SLICE_NS * 9 / 10);
			const struct slot slot = counted(rate * (SLICE_NS - missed_ns), missed_ns);

			events_add(&event_cycles, 1, &slot, &sums);
		}
		cr_assert_eq(events_total(&sums, 0, &share), (int64_t)(rate * slices * SLICE_NS));
	}
}

static void expect_event(const char *given, const char *name, uint32_t type, uint64_t config)
{
	struct event event;

	cr_assert_eq(event_parse(given, &event, ERROR), 0);
	cr_expect_str_eq(event.name, name);
	cr_expect(event.type == type && event.config == config, "%s", given);
}

Test(events, names_are_those_of_perf)
{
	const char *const wrong[] = { "", "r", "r1g", "r-1", "r11112222333344445", "cycles:u" };
	struct event event;

	expect_event("Cache-Misses", "cache-misses", 0, 3);
	expect_event("branch-instructions", "branches", 0, 4);
	expect_event("cpu-clock", "cpu-clock", 1, 0);
	expect_event("llc-store-misses", "LLC-store-misses", 3, 0x10102);
	expect_event("r01C4", "r1c4", 4, 0x1c4);
	for (size_t i = 0; i < sizeof(wrong) / sizeof(*wrong); i++)
		cr_expect_eq(event_parse(wrong[i], &event, ERROR), -EINVAL, "%s", wrong[i]);
	expect_message("no event 'cycles:u'");
}
