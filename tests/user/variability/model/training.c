#include "user/variability/model/training.h"

#include "tests/support/support.h"
#include "user/variability/model/learner_scoring.h"

/* y is 2 x + 1. */
static const char *table(void)
{
	return scratch_file(
		"rows.csv",
		"id,x,z,y\na,1,5,3\nb,2,3,5\nc,3,8,7\nd,4,1,9\ne,5,9,11\nf,6,2,13\ng,7,4,\n");
}

Test(training, leaves_out_identifiers_ignored_columns_and_rows_without_a_target)
{
	struct training training = { .ignored = (const char *[]){ "z" }, .ignored_count = 1 };

	cr_assert_eq(training_load(&training, table(), ERROR), 0);
	cr_expect_str_eq(training.target, "y");
	cr_expect_eq(training.rows, 6);
	cr_assert_eq(training.input_count, 1);
	cr_expect_str_eq(training.inputs[0], "x");
	expect_note("leaving out 'id'");
	training_release(&training);
}

Test(training, the_target_cannot_be_ignored)
{
	struct training training = { .ignored = (const char *[]){ "z,y" }, .ignored_count = 1 };

	cr_expect_eq(training_load(&training, table(), ERROR), -EINVAL);
	expect_failure("'y' is the target");
	training_release(&training);
}

Test(evaluation, a_setting_goes_to_the_learner_that_has_it_and_a_line_is_scored_as_exact)
{
	struct evaluation eval = { .folds = 6 };

	cr_assert_eq(evaluation_set_learners(&eval, "linear,bagging", (const char *[]){ "trees=3" },
					     1, ERROR),
		     0);
	cr_expect_null(eval.results[0].settings[0]);
	cr_expect_str_eq(eval.results[1].settings[0], "trees=3");
	cr_assert_eq(evaluation_load(&eval, table(), ERROR), 0);
	cr_assert_eq(evaluation_score(&eval, &eval.results[0], ERROR), 0);
	cr_expect_float_eq(eval.results[0].scores.mae, 0, 1e-4);
	evaluation_release(&eval);
}
