#include "user/formats/value_spelling.h"

#include "tests/support/support.h"
#include "user/base/memory.h"

/* Expected values are the compiler's reading of the same number. */
Test(spelling, numbers_have_the_value_that_c_gives_them)
{
	static const struct {
		const char *text;
		char mark;
		double value;
	} cases[] = {
		{ "+1.", '.', 1 },
		{ "\u22120,5", ',', -0.5 },
		{ "1,5E-3", ',', 1.5e-3 },
		{ "0.7%", '.', 0.007 },
		{ "1.234.567", ',', 1234567 },
		{ "12\u202f345,6 %", ',', 123.456 },
		{ "1\u2019000", '.', 1000 },
		{ "0,123", ',', 0.123 },
	};
	char plain[PLAIN_NUMBER_SIZE];

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		cr_assert(spelling_number(cases[i].text, cases[i].mark, plain), "%s",
			  cases[i].text);
		cr_expect_eq(spelling_value(plain), cases[i].value, "%s", cases[i].text);
	}
}

Test(spelling, near_misses_are_not_numbers)
{
	static const char *const texts[] = { "",      ".",         "-",        "1e",    "e5",
					     "0x10",  "inf",       "1,23",     "0,123", "1234,567",
					     "1 2",   "1,234 567", "10.0.0.1", "5%%",   "1e2%",
					     "12 ms", "2024-01-31" };
	char plain[PLAIN_NUMBER_SIZE];

	for (size_t i = 0; i < COUNT_OF(texts); i++)
		cr_expect_not(spelling_number(texts[i], '.', plain), "%s", texts[i]);
}
