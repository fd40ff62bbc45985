#include "user/monitor/work_share.h"

#include <stdlib.h>

#include "tests/support/support.h"
#include "user/base/clock.h"
#include "user/trace/interval.h"

static struct work_share share;
static int64_t now_ms;

/* A second with this much CPU time, whose count was read and written so far into it. */
static int64_t second(int64_t cpu_ms, int64_t total, int64_t read_ms, int64_t written_ms)
{
	const struct work_reading reading = { total, (now_ms + read_ms) * NS_PER_MS,
					      (now_ms + written_ms) * NS_PER_MS };

	now_ms += 1000;
	return work_share_next(&share, (now_ms - 1000) * NS_PER_MS, now_ms * NS_PER_MS,
			       cpu_ms * NS_PER_MS, total < 0 ? NULL : &reading);
}

static int64_t fresh(int64_t cpu_ms, int64_t total)
{
	return second(cpu_ms, total, 1000, 1000);
}

Test(work_share, a_fresh_count_gives_its_rise)
{
	cr_expect_eq(fresh(500, 6000), UNKNOWN);
	cr_expect_eq(fresh(500, 7000), UNKNOWN);
	cr_expect_eq(fresh(500, 7300), 300);
	cr_expect_eq(fresh(100, 7800), 500);
	cr_expect_eq(fresh(100, 7803), UNKNOWN, "too few units");
}

/* By hand: 800 units in 400 ms, then 2,300 in 150 + 500 + 500 ms. */
Test(work_share, early_and_missing_readings_keep_the_cost)
{
	fresh(500, 0);
	second(500, 1000, 900, 900);
	cr_expect_eq(second(500, 1800, 700, 700), 1000);
	cr_expect_eq(fresh(500, -1), UNKNOWN);
	cr_expect_eq(fresh(500, 4100), 1000);
}

Test(work_share, a_restart_or_half_a_number_leaves_a_gap)
{
	fresh(500, 11000);
	fresh(500, 12000);
	cr_expect_eq(fresh(500, 12100), 100);
	cr_expect_eq(fresh(500, 12), UNKNOWN);
	cr_expect_eq(fresh(500, 12300), UNKNOWN);
	cr_expect_eq(fresh(500, 12400), 100);
}

/* By hand: 1,000 units in 20 + 480 ms. */
Test(work_share, a_starved_interval_without_a_rise_leaves_one_gap)
{
	fresh(500, 0);
	fresh(500, 1000);
	fresh(500, 2000);
	cr_expect_eq(fresh(20, 2000), UNKNOWN);
	cr_expect_eq(fresh(480, 3000), 960);
	cr_expect_eq(fresh(500, 3500), 500);
}

/* The tenant does a unit in each millisecond, and tells so once in a period. */
static void expect_steady(int64_t period_ms, bool tells_age, int64_t tolerance)
{
	int known = 0;

	share = (struct work_share){ 0 };
	now_ms = 100000;
	for (int i = 0; i < 100; i++) {
		const int64_t told_ms = (now_ms + 1000) / period_ms * period_ms;
		const int64_t work =
			second(500, told_ms, 1000, tells_age ? told_ms - now_ms : 1000);

		known += work != UNKNOWN;
		cr_expect(work == UNKNOWN || llabs(work - 1000) <= tolerance,
			  "%ld in second %d with a period of %ld ms", work, i, period_ms);
	}
	cr_expect_geq(known, 5);
}

Test(work_share, a_file_that_is_written_seldom_is_timed_by_its_age)
{
	for (int64_t period_ms = 130; period_ms < 6000; period_ms += 170)
		expect_steady(period_ms, true, 110);
}

Test(work_share, a_command_whose_count_stands_still_is_measured_over_longer)
{
	for (int64_t period_ms = 2000; period_ms < 6000; period_ms += 170)
		expect_steady(period_ms, false, 110);
}

Test(work_share, an_old_file_of_a_tenant_that_rests_is_up_to_date)
{
	uint64_t seed = 1;
	int64_t total = 0;

	for (int i = 0; i < 50; i++) {
		const int64_t burst_ms = 100 + (int64_t)draw(&seed, 800);
		const int64_t work = second(burst_ms, total += burst_ms, 1000, burst_ms);

		if (i >= 10 || work != UNKNOWN) /* It takes some costs to decide. */
			cr_expect_eq(work, burst_ms);
	}
}
