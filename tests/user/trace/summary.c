#include "user/trace/summary.h"

#include "tests/support/support.h"
#include "user/base/clock.h"

#define TENANTS 12

/* In second s of 10, tenant 1 waits 1,000 ns: 100 for tenant 2, and 10 s for tenant s + 2. */
static struct trace_reader *open_ten_seconds(int64_t last_stolen_ns)
{
	struct tenant tenants[TENANTS];
	struct sample samples[TENANTS];
	struct trace_writer *writer;
	struct trace_reader *reader;

	cr_assert_eq(
		trace_create(scratch_path("t"), &(struct trace_header){ 0 }, true, &writer, ERROR),
		0);
	for (uint32_t i = 0; i < TENANTS; i++) {
		tenants[i] = (struct tenant){ i + 1, .name = "t", .kind = "other" };
		samples[i] = (struct sample){ .tenant = &tenants[i] };
	}
	for (int s = 1; s <= 10; s++) {
		struct cache_time caches[] = { { s % 2, s }, { 2, 5 } };
		struct device_io devices[] = { { "sda", 1, 2, 3 }, { "sdb", s, 0, UNKNOWN } };
		struct limit limit = { "/", "cpu.max", s < 10 ? "old" : "new" };
		const struct interval interval = { s * NS_PER_S, NS_PER_S,
						   .stolen_ns = s < 10 ? 3 : last_stolen_ns,
						   .samples = samples, .sample_count = TENANTS };

		samples[0] = (struct sample){
			tenants,
			{ [COUNT_CPU_NS] = s == 4 ? 99 : s + 5, [COUNT_WAIT_NS] = 1000 },
			.holders = { { 2, 100 }, { s + 2, 10 * s } },
			.holder_count = 2,
			.caches = caches,
			.cache_count = 2,
			.devices = devices + s % 2,
			.device_count = 2 - s % 2,
			.limits = &limit,
			.limit_count = 1,
			.process = s == 4 ? "cc" : "sh",
		};
		cr_assert_eq(trace_append(writer, &interval, ERROR), 0);
	}
	cr_assert_eq(trace_finish(writer, ERROR), 0);
	cr_assert_eq(trace_open(scratch_path("t"), &reader, ERROR), 0);
	return reader;
}

/* By hand: the 8 greatest holders have 1,000 + 100 + 90 + ... + 40 = 1,490 of 10,000 ns. */
Test(summary, totals_holders_caches_and_devices)
{
	struct trace_reader *const reader = open_ten_seconds(4);
	const struct sample *sum;
	struct interval total;

	cr_assert_eq(summary_read(reader, &total, ERROR), 0);
	sum = total.samples;
	cr_expect_eq(total.stolen_ns, 31);
	cr_assert_eq(sum->holder_count, HOLDERS_MAX);
	cr_expect(sum->holders[0].tenant_id == 2 && sum->holders[0].wait_ns == 1000);
	cr_expect(sum->holders[7].tenant_id == 6 && sum->holders[7].wait_ns == 40);
	cr_expect_eq(sample_wait_left_over_ns(sum), 8510);
	cr_assert(sum->cache_count == 3 && sum->device_count == 2 && sum->limit_count == 1);
	cr_expect(sum->caches[0].cpu_ns == 30 && sum->caches[1].cpu_ns == 25 &&
		  sum->caches[2].cpu_ns == 50);
	cr_expect(sum->devices[0].written_bytes == 10 && sum->devices[0].requests == 15);
	cr_expect(sum->devices[1].read_bytes == 55 && sum->devices[1].requests == UNKNOWN);
	cr_expect_str_eq(sum->limits[0].value, "new");
	cr_expect_str_eq(sum->process, "cc");
	summary_release(&total);
	trace_close(reader);
}

Test(summary, stolen_time_is_unknown_if_a_part_is)
{
	struct trace_reader *const reader = open_ten_seconds(UNKNOWN);
	struct interval total;

	cr_assert_eq(summary_read(reader, &total, ERROR), 0);
	cr_expect_eq(total.stolen_ns, UNKNOWN);
	summary_release(&total);
	trace_close(reader);
}

/* By hand: 400 units in the 8 ns with a count, so 500 in all 10. */
Test(summary, gaps_in_work_are_filled_at_the_cost_of_the_rest)
{
	const int64_t cpu_ns[] = { 2, 3, 5 }, work[] = { UNKNOWN, 100, 300 };
	struct tenant tenant = { 1, .name = "t", .kind = "other" };
	struct trace_writer *writer;
	struct trace_reader *reader;
	struct interval total;

	cr_assert_eq(
		trace_create(scratch_path("t"), &(struct trace_header){ 0 }, true, &writer, ERROR),
		0);
	for (int s = 0; s < 3; s++) {
		struct sample sample = {
			&tenant, .counts = { [COUNT_CPU_NS] = cpu_ns[s], [COUNT_WORK] = work[s] }
		};
		const struct interval interval = { (s + 1) * NS_PER_S, NS_PER_S, .samples = &sample,
						   .sample_count = 1 };

		cr_assert_eq(trace_append(writer, &interval, ERROR), 0);
	}
	cr_assert_eq(trace_finish(writer, ERROR), 0);
	cr_assert_eq(trace_open(scratch_path("t"), &reader, ERROR), 0);
	cr_assert_eq(summary_read(reader, &total, ERROR), 0);
	cr_expect_eq(total.samples[0].counts[COUNT_WORK], 500);
	summary_release(&total);
	trace_close(reader);
}
