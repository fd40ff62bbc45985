/* What holds for every learner. */
#include <errno.h>
#include <limits.h>
#include <stdlib.h>

#include "tests/models/tables.h"

#define ROWS 80
#define EACH_LEARNER(name) for (size_t each = 0; ((name) = ct_learner_name(each)); each++)

static char *saved(const struct ct_table *table, struct ct_fit_options options)
{
	struct ct_model *const model = fitted(table, options);
	char *json;

	cr_assert_eq(ct_model_to_json(model, &json, NULL), 0);
	ct_model_free(model);
	return json;
}

Test(model, predicts_the_same_bits_after_saving)
{
	struct ct_table *const train = mixed_table(1, ROWS, 0), *const test =
									mixed_table(2, ROWS, 0);
	struct ct_fit_options options = { 0 };

	EACH_LEARNER(options.learner)
	{
		struct ct_model *const model = fitted(train, options), *loaded;
		char *const json = saved(train, options);
		double *const before = predictions(model, test), *after;

		cr_assert_eq(ct_model_from_json(json, strlen(json), &loaded, NULL), 0);
		after = predictions(loaded, test);
		cr_expect_arr_eq(before, after, ROWS * sizeof(double));
		free(before);
		free(after);
		free(json);
		ct_model_free(model);
		ct_model_free(loaded);
	}
	ct_table_free(train);
	ct_table_free(test);
}

Test(model, does_not_depend_on_threads)
{
	struct ct_table *const table = mixed_table(3, ROWS, 0);
	const char *name;

	EACH_LEARNER(name)
	{
		char *const one = saved(table, (struct ct_fit_options){ .learner = name });
		char *const many =
			saved(table, (struct ct_fit_options){ .learner = name, .threads = 5 });

		cr_expect_str_eq(one, many);
		free(one);
		free(many);
	}
	ct_table_free(table);
}

/* Some targets are negative in both tables, as gp takes the logarithm of positive ones. */
Test(model, shifts_with_its_target)
{
	struct ct_table *const low = mixed_table(4, ROWS, -60);
	struct ct_table *const high = mixed_table(4, ROWS, -50);
	struct ct_fit_options options = { 0 };

	EACH_LEARNER(options.learner)
	{
		struct ct_model *const a = fitted(low, options), *const b = fitted(high, options);
		double *const from_low = predictions(a, low), *const from_high =
								      predictions(b, low);

		for (size_t i = 0; i < ROWS; i++)
			cr_assert_float_eq(from_low[i] + 10, from_high[i], 1e-9, "%s",
					   options.learner);
		free(from_low);
		free(from_high);
		ct_model_free(a);
		ct_model_free(b);
	}
	ct_table_free(low);
	ct_table_free(high);
}

Test(model, learns_a_constant_from_one_row_with_a_target)
{
	struct ct_table *const table = xy_table(NULL, (double[]){ 1, 2 }, (double[]){ NAN, 4 }, 2);
	struct ct_fit_options options = { 0 };

	EACH_LEARNER(options.learner)
	{
		struct ct_model *const model = fitted(table, options);
		double *const predicted = predictions(model, table);

		cr_expect_eq(predicted[0], 4);
		free(predicted);
		ct_model_free(model);
	}
	ct_table_free(table);
}

/* A change to a last digit may leave the number as it was: then the model must be intact. */
Test(model, is_refused_or_intact_after_damage)
{
	struct ct_table *const table = mixed_table(5, 40, 0);
	char *const json = saved(table, (struct ct_fit_options){ .learner = "cart" });
	const size_t size = strlen(json);
	uint64_t seed = 6;

	for (int round = 0; round < 1000; round++) {
		char *const damaged = strdup(json), *again;
		struct ct_model *model;

		cr_assert_eq(ct_model_from_json(json, draw(&seed, size), &model, NULL), -EBADMSG);
		damaged[draw(&seed, size)] = "0123456789-,[]a\""[draw(&seed, 16)];
		if (!ct_model_from_json(damaged, size, &model, NULL)) {
			cr_assert_eq(ct_model_to_json(model, &again, NULL), 0);
			cr_assert_str_eq(again, json);
			free(again);
			ct_model_free(model);
		}
		free(damaged);
	}
	free(json);
	ct_table_free(table);
}

Test(model, table_refuses_what_it_cannot_hold)
{
	struct ct_table *const table = xy_table(STRINGS("a"), (double[]){ 0 }, (double[]){ 1 }, 1);
	double cell;

	cr_expect_eq(ct_table_add_row(table, (double[]){ 1, 0 }, NULL), -EDOM);
	cr_expect_eq(ct_table_add_row(table, (double[]){ 0, INFINITY }, NULL), -EDOM);
	cr_expect_eq(ct_table_add_column(table, "x", CT_KIND_NUMERIC, NULL), -EEXIST);
	cr_expect_eq(ct_table_add_level(table, 0, "\xff", &cell, NULL), -EILSEQ);
	cr_expect_eq(ct_table_rows(table), 1);
	cr_assert_eq(ct_table_add_column(table, "z", CT_KIND_NUMERIC, NULL), 0);
	cr_expect(isnan(ct_table_cells(table, 2)[0]));
	ct_table_free(table);
}

Test(model, takes_no_column_for_another_that_differs_in_case)
{
	struct ct_table *const table = xy_table(NULL, (double[]){ 1, 2 }, (double[]){ 3, 4 }, 2);
	struct ct_table *const fewer = xy_table(NULL, (double[]){ 1 }, (double[]){ 3 }, 1);
	struct ct_model *model;
	struct ct_error error;
	double predicted;

	cr_assert_eq(ct_table_add_column(table, "X", CT_KIND_NUMERIC, NULL), 0);
	cr_assert_eq(ct_table_add_row(table, (double[]){ 3, 5, 10 }, NULL), 0);
	cr_assert_eq(ct_table_add_row(table, (double[]){ 4, 9, 20 }, NULL), 0);
	model = fitted(table, (struct ct_fit_options){ .learner = "linear", .target = "y" });
	cr_expect_eq(ct_model_predict(model, fewer, &predicted, &error), -ENOENT);
	cr_expect(strstr(error.message, "'X' is missing"));
	ct_model_free(model);
	ct_table_free(fewer);
	ct_table_free(table);
}

/* The slope is 1e399, which no double holds. */
Test(model, says_what_overflows)
{
	const double x[] = { 1e-300, 2e-300, 3e-300, 4e-300, 5e-300, 6e-300 };
	const double y[] = { 1e99, 2e99, 3e99, 4e99, 5e99, 6e99 };
	struct ct_table *const table = xy_table(NULL, x, y, 6);
	struct ct_table *const far = xy_table(NULL, (double[]){ 1e-300, 1 }, y, 2);

	for (const char *const *name = STRINGS("linear", "m5p", "auto"); *name; name++) {
		struct ct_model *const model =
			fitted(table, (struct ct_fit_options){ .learner = *name });
		struct ct_error error;
		double predicted[2];
		char *json;

		cr_expect_eq(ct_model_predict(model, far, predicted, &error), -ERANGE, "%s", *name);
		cr_expect(strstr(error.message, "row 2 overflows"));
		cr_expect_eq(ct_model_explain(model, &json, NULL), -ERANGE, "%s", *name);
		ct_model_free(model);
	}
	ct_table_free(far);
	ct_table_free(table);
}

/* A large tree keeps scratch for each thread. */
Test(model, takes_any_number_of_threads)
{
	struct ct_table *const table = mixed_table(1, 5000, 0);

	ct_model_free(fitted(table, (struct ct_fit_options){ .learner = "cart",
							     .settings = STRINGS("depth=1"),
							     .threads = UINT_MAX }));
	ct_table_free(table);
}
