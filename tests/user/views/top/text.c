#include "user/views/top/text.h"

#include <math.h>
#include <stdlib.h>

#include "tests/support/support.h"
#include "user/base/clock.h"
#include "user/base/memory.h"
#include "user/base/text.h"

static void expect_text(char *actual, const char *expected)
{
	cr_expect_str_eq(actual, expected);
	free(actual);
}

Test(top_text, names_keep_both_ends_and_whole_characters)
{
	expect_text(fit_name("web", 5), "web  ");
	expect_text(fit_name("frontend-7f9c-abc", 9), "front…abc");
	expect_text(fit_name("/system/batch/job-7", 9), "…ch/job-7");
	expect_text(fit_name("host (root cgroup)", 9), "host (ro…");
	expect_text(fit_text("数据库服务", 6), "数据… ");
	expect_text(fit_text("a\033[2J", 9), "a\\x1b[2J ");
}

Test(top_text, any_bytes_take_exactly_the_width)
{
	const char *const pieces[] = { "/",       "(",      " ",    "数",   "😀",
				       "e\u0301", "\u0301", "\xff", "\033", "\n" };
	uint64_t seed = 1;

	for (int round = 0; round < 5000; round++) {
		const size_t width = draw(&seed, 20);
		char text[64] = "", *end = text;

		for (size_t n = draw(&seed, 15); n; n--)
			end = stpcpy(end, pieces[draw(&seed, COUNT_OF(pieces))]);
		for (int name = 0; name < 2; name++) {
			char *const fitted = name ? fit_name(text, width) : fit_text(text, width);

			cr_assert(text_width(fitted) == width && !strpbrk(fitted, "\033\n\xff"),
				  "round %d gave '%s'", round, fitted);
			free(fitted);
		}
	}
}

Test(top_text, numbers_are_rounded_into_five_cells)
{
	expect_text(fit_percent(NAN), "-");
	expect_text(fit_percent(0.514), "51.4%");
	expect_text(fit_percent(0.9996), "100%");
	expect_text(fit_percent(-0.0001), "0.0%");
	expect_text(fit_percent(-0.25), "-25%");
	expect_text(fit_percent(120), "120x");
	expect_text(fit_number(2.3528), "2.35");
	expect_text(fit_number(999.7), "1.00k");
	expect_text(fit_number(41e6), "41.0M");
	expect_text(fit_duration(3725 * NS_PER_S), "1:02:05");
}

Test(top_text, a_sparkline_ends_at_the_right_and_keeps_noise_low)
{
	const double values[] = { 0, NAN, 0.01, -0.2, 0.7, 0.4 };

	expect_text(fit_sparkline(values, 6, 0.25, 7), " ▁ ▁▁█▅");
	expect_text(fit_sparkline(values, 3, 0.25, 1), "▁");
}
