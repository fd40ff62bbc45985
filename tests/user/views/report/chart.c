#include "user/views/report/chart.h"

#include <math.h>
#include <stdlib.h>

#include "tests/support/support.h"
#include "user/base/clock.h"

#define NOON (INT64_C(1740830400) * NS_PER_S) /* 2025-03-01T12:00Z */

static struct chart chart;

static void add(struct span span, int64_t from_s, int64_t seconds, double value)
{
	const struct interval interval = { .start_ns = span.from_ns + from_s * NS_PER_S,
					   .duration_ns = seconds * NS_PER_S };

	chart_add(&chart, span, &interval, (struct weighted){ value, seconds });
}

static const char *drawn(struct span span)
{
	static char text[16384];
	FILE *const page = fmemopen(text, sizeof(text), "w");

	chart_draw(page, &chart, span, &(struct plot){ "title", "note", "use", UNIT_NUMBER });
	fclose(page);
	return text;
}

/* On a scale to 4 that is 80 high, 1 lies 60 from the top. A second is 90 columns. */
Test(chart, steps_follow_the_values_and_the_unknown_is_a_gap)
{
	const struct span span = { 0, 4 * NS_PER_S };

	add(span, 0, 1, 1);
	add(span, 1, 1, 4);
	add(span, 2, 1, NAN);
	add(span, 3, 1, 2);
	cr_expect(strstr(drawn(span), "'mean' d='M0 60V60H90V0H180M270 40V40H360'"), "%s",
		  drawn(span));
}

Test(chart, one_bad_second_in_a_day_is_still_the_peak)
{
	const struct span span = { NOON, NOON + 86400 * NS_PER_S };

	for (int second = 0; second < 86400; second++)
		add(span, second, 1, second == 1000 ? 241 : 1);
	cr_expect_float_eq(mean_value(&chart.columns[4]), 2, 1e-9);
	cr_expect(strstr(drawn(span), "peak 241<"));
}

Test(chart, ticks_are_round_in_local_time)
{
	const struct span span = { NOON, NOON + 8 * 3600 * NS_PER_S };

	setenv("TZ", "IST-5:30", 1);
	tzset();
	add(span, 0, 1, 1);
	cr_expect(strstr(drawn(span), "x='6.25%' y='100%' dy='18'>18:00<"), "%s", drawn(span));
	cr_expect(strstr(drawn(span), "x='81.25%' y='100%' dy='18'>Mar 02<"));
}

Test(chart, columns_add_up_to_the_intervals)
{
	uint64_t seed = 1;

	for (int round = 0; round < 200; round++) {
		const int64_t length = 1 + draw(&seed, 2000);
		const struct span span = { NOON, NOON + length * NS_PER_S };
		double want = 0, got = 0;

		chart = (struct chart){ 0 };
		for (int64_t at = 0, seconds; at < length; at += seconds) {
			const double value = 1 + draw(&seed, 9);

			seconds = 1 + draw(&seed, length - at);
			add(span, at, seconds, value);
			want += value * seconds;
		}
		for (size_t i = 0; i < CHART_COLUMNS; i++)
			got += chart.columns[i].sum;
		cr_assert_float_eq(got / want, 1, 1e-3);
	}
}

Test(chart, an_axis_covers_any_range_in_few_steps)
{
	uint64_t seed = 2;

	for (int round = 0; round < 2000; round++) {
		const double low = (draw(&seed, 21) - 10.0) * pow(10, draw(&seed, 40) - 20.0);
		const double high = low + draw(&seed, 5) * pow(10, draw(&seed, 40) - 20.0);
		const struct axis axis = axis_covering(low, high, 4, UNIT_NUMBER);

		cr_assert(axis.steps >= 1 && axis.steps <= 6, "%g to %g", low, high);
		cr_assert(axis_percent(&axis, low) > -1e-6 &&
				  axis_percent(&axis, high) < 100 + 1e-6,
			  "%g to %g", low, high);
	}
}
