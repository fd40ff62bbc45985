#include "models/stats.h"

#include <math.h>

#include "models/random.h"
#include "tests/support/support.h"

/* By hand. */
Test(stats, describes_a_sample)
{
	double values[] = { 7, 1, 3, 5 };

	cr_expect_eq(ct_mean(values, 4), 4);
	cr_expect_float_eq(ct_variance(values, 4), 20.0 / 3, 1e-12);
	cr_expect_eq(ct_median(values, 4), 4);
	cr_expect_eq(ct_median(values, 3), 3);
	cr_expect_eq(ct_median((double[]){ INFINITY, 2, 1 }, 3), 2);
	cr_expect(isnan(ct_median(values, 0)) && isnan(ct_variance(values, 1)));
}

/* From the usual printed table of critical values. */
Test(stats, student_quantiles_match_the_table)
{
	cr_expect_float_eq(ct_student_quantile(0.975, 1), 12.706, 5e-4);
	cr_expect_float_eq(ct_student_quantile(0.975, 2), 4.303, 5e-4);
	cr_expect_float_eq(ct_student_quantile(0.975, 5), 2.571, 5e-4);
	cr_expect_float_eq(ct_student_quantile(0.05, 30), -1.697, 5e-4);
	cr_expect(isnan(ct_student_quantile(0.975, 0)));
}

/* The first output of the reference SplitMix64 for the seed 0. */
Test(stats, random_numbers_are_splitmix)
{
	cr_expect_eq(ct_random_next(&(struct ct_random){ 0 }), UINT64_C(0xe220a8397b1dcdaf));
}
