#include "user/trace/interval.h"

#include <math.h>

#include "tests/support/support.h"
#include "user/base/clock.h"

/* By hand: of 200 waits, the 198th is the 8th of the 9 between 1 and 2 ms. */
Test(interval, a_quantile_of_waits_lies_within_its_bucket_and_below_the_longest)
{
	struct sample sample = { .counts[COUNT_LONGEST_WAIT_NS] = 655 * NS_PER_MS,
				 .waits = { [0] = 190, [5] = 9, [13] = 1 } };

	cr_expect_float_eq(sample_wait_quantile(&sample, 0.99), 0.001 + 0.001 * 8 / 9, 1e-12);
	cr_expect_float_eq(sample_wait_quantile(&sample, 0.999), 0.655, 1e-12);
	sample.waits[0] = 0;
	cr_expect_float_eq(sample_wait_quantile(&sample, 0.99), 0.655, 1e-12);
	cr_expect(isnan(sample_wait_quantile(&(struct sample){ 0 }, 0.99)));
}
