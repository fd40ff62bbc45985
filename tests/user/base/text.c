#include "user/base/text.h"

#include <math.h>
#include <stdlib.h>

#include "tests/support/support.h"

static void expect_copy(char *copy, const char *expected)
{
	cr_expect_str_eq(copy, expected);
	free(copy);
}

/* The bytes are those of UTF-8, worked by hand. */
Test(text, what_a_terminal_would_obey_is_escaped)
{
	const char right_to_left[] = { '\xe2', '\x80', '\xae', '\0' };

	expect_copy(text_printable("caf\u00e9 \u65e5"), "caf\u00e9 \u65e5");
	expect_copy(text_printable("\033[2J\n"), "\\x1b[2J\\x0a");
	expect_copy(text_printable("\xc2\x9b"), "\\xc2\\x9b");
	expect_copy(text_printable(right_to_left), "\\xe2\\x80\\xae");
	expect_copy(text_printable("cut \xe6\x97"), "cut \\xe6\\x97");
}

Test(text, only_invalid_bytes_change_for_json)
{
	expect_copy(text_valid("\033\u00e9\xff"), "\033\u00e9\\xff");
	expect_copy(text_valid("\xed\xa0\x80"), "\\xed\\xa0\\x80");
	expect_copy(text_valid("\xf4\x90\x80\x80"), "\\xf4\\x90\\x80\\x80");
}

Test(text, data_keeps_its_lines_and_json_its_meaning)
{
	expect_copy(text_inert("\u00e9\t\n\r\033\xc2\x85\xff"),
		    "\u00e9\t\n\\x0d\\x1b\\xc2\\x85\\xff");
	expect_copy(text_inert_json("[\n\"\u00e9\x7f\xc2\x9b\xe2\x80\x8f\"]"),
		    "[\n\"\u00e9\\u007F\\u009B\\u200F\"]");
}

Test(text, wide_characters_take_two_columns_and_accents_none)
{
	cr_expect_eq(text_width("a\u65e5e\u0301"), 4);
}

/* The short forms are what Python's repr() prints. */
Test(text, numbers_are_short_and_read_back_exactly)
{
	char text[NUMBER_TEXT_SIZE];
	uint64_t seed = 1;

	cr_expect_str_eq(number_text(0.1, text), "0.1");
	cr_expect_str_eq(number_text(1e-5, text), "0.00001");
	cr_expect_str_eq(number_text(-2.5e-9, text), "-0.0000000025");
	cr_expect_str_eq(number_text(0.1 + 0.2, text), "0.30000000000000004");
	for (int round = 0; round < 2000; round++) {
		const double mantissa = (double)draw(&seed, UINT64_C(1) << 53);
		const double value = -ldexp(mantissa, (int)draw(&seed, 2000) - 1100);

		cr_assert_eq(strtod(number_text(value, text), NULL), value, "%a", value);
	}
}
