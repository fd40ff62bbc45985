#include "user/variability/tune/measurer.h"

#include <math.h>
#include <stdlib.h>

#include "tests/support/support.h"
#include "user/base/memory.h"

/* NAN where the output is refused. */
static double number_in(const char *output, const char *expression)
{
	char *const copy = xstrdup(output);
	double value = NAN;
	regex_t pattern;

	cr_assert(!expression || !regcomp(&pattern, expression, REG_EXTENDED));
	printed_number("run 1", copy, expression ? &pattern : NULL, &value, ERROR);
	if (expression)
		regfree(&pattern);
	free(copy);
	return value;
}

Test(printed_number, the_last_line_is_the_number)
{
	cr_expect_eq(number_in("warming up 3\n 12.5 \r\n\n", NULL), 12.5);
	cr_expect_eq(number_in("-1e3", NULL), -1000);
	cr_expect_eq(number_in("1.234", NULL), 1.234);
	cr_expect_eq(number_in("12,5", NULL), 12.5);
	cr_expect_eq(number_in("1,234.5", NULL), 1234.5);
}

Test(printed_number, a_pattern_takes_its_last_match)
{
	cr_expect_eq(number_in("took 1 ms\ntry 7 took 2.5 ms\nbye 3\n", "took ([0-9.]+) ms"), 2.5);
	cr_expect_eq(number_in("took 4 ms\n", "[0-9]+"), 4);
}

Test(printed_number, nothing_is_guessed)
{
	const char *const outputs[] = {
		"", "5\ndone", "900 ms", "12 345", "1,234", "nan", "1e999"
	};

	for (size_t i = 0; i < COUNT_OF(outputs); i++)
		cr_expect(isnan(number_in(outputs[i], NULL)), "%s", outputs[i]);
	cr_expect(isnan(number_in("5", "took (.*)")));
	expect_message("which is 1234 or 1.234");
}
