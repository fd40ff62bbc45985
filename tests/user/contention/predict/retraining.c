#include "user/contention/predict/retraining.h"

#include "tests/support/support.h"

static const struct ct_fit_options linear = { .learner = "linear", .target = "y" };

/* Adds rows of y = slope * x + noise, each of them several times. */
static struct ct_table *extend(struct ct_table *table, uint64_t *seed, double slope, int copies)
{
	if (!table) {
		table = ct_table_new();
		cr_assert_eq(ct_table_add_column(table, "x", CT_KIND_NUMERIC, NULL), 0);
		cr_assert_eq(ct_table_add_column(table, "y", CT_KIND_NUMERIC, NULL), 0);
	}
	for (int row = 0; row < 30; row++) {
		const double x = (double)draw(seed, 100000) / 1e4;
		const double cells[] = { x, slope * x + (double)draw(seed, 1000) / 1e3 };

		for (int copy = 0; copy < copies; copy++)
			cr_assert_eq(ct_table_add_row(table, cells, NULL), 0);
	}
	return table;
}

/* The old model learns 30 rows of slope 1; the table then gains 30 of this slope. */
static struct retraining_result hold(uint64_t seed, double slope, int copies,
				     const struct ct_fit_options *challenger)
{
	struct ct_table *const table = extend(NULL, &seed, 1, 1);
	struct retraining_result result;
	struct ct_model *old;

	cr_assert_eq(ct_model_fit(table, &linear, &old, NULL), 0);
	cr_assert_eq(retraining_remember_rows(table, old, NULL), 0);
	extend(table, &seed, slope, copies);
	cr_assert_eq(retraining_compare(old, table, challenger, &result, NULL), 0);
	cr_expect_eq(result.rows, 30);
	ct_model_free(old);
	ct_table_free(table);
	return result;
}

/* The test's level is 5%, and twice the rows are a slight real gain; a coin would win 50. */
Test(retraining, a_change_wins_and_chance_seldom_does)
{
	int changes = 0, chances = 0;

	for (uint64_t seed = 1; seed <= 100; seed++) {
		changes += hold(seed, 1.5, 1, &linear).better;
		chances += hold(seed, 1, 1, &linear).better;
	}
	cr_expect_eq(changes, 100);
	cr_expect_leq(chances, 25);
}

/* Uniform noise of width 1 leaves any honest guess a mean error of at least 1/4, by expectation. */
Test(retraining, copies_of_a_row_do_not_give_it_away)
{
	const struct ct_fit_options bagging = { .learner = "bagging", .target = "y" };
	const struct retraining_result result = hold(1, 1, 20, &bagging);

	cr_expect(!result.better);
	cr_expect_gt(result.new_error, 0.2);
}
