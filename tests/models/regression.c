/* The learners that work on encoded inputs: linear, m5p and mlp. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "models/fitted.h"
#include "tests/models/tables.h"

#define EACH_LEARNER(name)                                                                         \
	for (const char *const *each = STRINGS("linear", "m5p", "mlp"); ((name) = *each); each++)

/* Numeric columns x0, x1 and so on, of which the last is the target; cells are row by row. */
static struct ct_table *numeric_table(size_t columns, size_t rows, const double *cells)
{
	struct ct_table *const table = ct_table_new();
	char name[32];

	for (size_t i = 0; i < columns; i++) {
		snprintf(name, sizeof(name), "x%zu", i);
		cr_assert_eq(ct_table_add_column(table, name, CT_KIND_NUMERIC, NULL), 0);
	}
	for (size_t row = 0; row < rows; row++)
		cr_assert_eq(ct_table_add_row(table, &cells[row * columns], NULL), 0);
	return table;
}

/* 100 rows of y = |x - 50| * 2, with x in this unit. */
static struct ct_table *valley(double unit)
{
	double x[100], y[100];

	for (int i = 0; i < 100; i++) {
		x[i] = i * unit;
		y[i] = abs(i - 50) * 2;
	}
	return xy_table(NULL, x, y, 100);
}

/* These two free the table. */
static json_t *explained(struct ct_table *table, struct ct_fit_options options)
{
	struct ct_model *const model = fitted(table, options);
	json_t *const explanation = json_object();

	cr_assert_eq(model->learner->explain(model->state, model->columns, explanation), 0);
	ct_model_free(model);
	ct_table_free(table);
	return explanation;
}

static double worst_miss(struct ct_table *table, struct ct_fit_options options)
{
	struct ct_model *const model = fitted(table, options);
	const double *const actual = ct_table_cells(table, ct_table_columns(table) - 1);
	double *const predicted = predictions(model, table), worst = 0;

	for (size_t row = 0; row < ct_table_rows(table); row++) {
		cr_assert(isfinite(predicted[row]));
		worst = fmax(worst, fabs(predicted[row] - actual[row]));
	}
	free(predicted);
	ct_model_free(model);
	ct_table_free(table);
	return worst;
}

static void expect_term(const json_t *part, size_t index, const char *name, double expected)
{
	const char *term;
	double found;

	cr_assert_eq(json_unpack(json_array_get(json_object_get(part, "terms"), index), "{sssF}",
				 "term", &term, "coefficient", &found),
		     0);
	cr_expect_str_eq(term, name);
	cr_expect_float_eq(found, expected, 1e-4, "%s is %g", name, found);
}

static const struct ct_fit_options linear = { .learner = "linear" };

/* By hand: about the means 2.5 and 4, xy sums to 7 and xx to 5. The missing x counts as 2.5. A
 * ridge of 0.8 on five rows adds as much as the four known x have, in standard units. */
Test(regression, linear_gives_the_least_squares_line_and_a_ridge_shrinks_it)
{
	const double x[] = { 1, 2, 3, 4, NAN }, y[] = { 2, 3, 5, 6, 4 };
	json_t *const plain = explained(xy_table(NULL, x, y, 5), linear);
	json_t *const shrunk = explained(
		xy_table(NULL, x, y, 5),
		(struct ct_fit_options){ .learner = "linear", .settings = STRINGS("ridge=0.8") });

	expect_term(plain, 0, "(intercept)", 0.5);
	expect_term(plain, 1, "x", 1.4);
	expect_term(shrunk, 1, "x", 0.7);
	json_decref(plain);
	json_decref(shrunk);
}

/* x1 = 2 x0 and y = 4 x0, so each column explains half. */
Test(regression, linear_shares_a_weight_between_collinear_columns)
{
	const double cells[] = { 1, 2, 4, 2, 4, 8, 7, 14, 28 };
	json_t *const json = explained(numeric_table(3, 3, cells), linear);

	expect_term(json, 1, "x0", 2);
	expect_term(json, 2, "x1", 1);
	json_decref(json);
}

Test(regression, linear_passes_through_fewer_rows_than_columns)
{
	double cells[12 * 40];

	for (uint64_t round = 0, seed = 1; round < 20; round++) {
		for (size_t i = 0; i < 12 * 40; i++)
			cells[i] = (double)draw(&seed, 100);
		cr_expect_lt(worst_miss(numeric_table(40, 2 + round % 11, cells), linear), 1e-4);
	}
}

Test(regression, linear_gives_each_level_its_mean)
{
	const double x[] = { 0, 0, 1, 2 }, y[] = { 1, 1, 9, 4 };
	json_t *const json = explained(xy_table(STRINGS("no", "yes", "unused"), x, y, 3), linear);

	expect_term(json, 0, "(intercept)", 1);
	expect_term(json, 1, "x = yes", 8);
	json_decref(json);
	cr_expect_lt(worst_miss(xy_table(STRINGS("a", "b", "c"), x, y, 4), linear), 1e-6);
}

Test(regression, m5p_prunes_a_line_to_one_leaf)
{
	double x[50], y[50];
	json_t *json, *root;

	for (int i = 0; i < 50; i++) {
		x[i] = i;
		y[i] = 3 * i + 7;
	}
	json = explained(xy_table(NULL, x, y, 50), (struct ct_fit_options){ .learner = "m5p" });
	root = json_object_get(json, "tree");
	cr_expect_null(json_object_get(root, "left"));
	expect_term(root, 0, "(intercept)", 7);
	expect_term(root, 1, "x", 3);
	json_decref(json);
}

/* By hand: y steps from 0 to 100 in the middle of x = 0..9, so the root's slope is 1250 / 82.5.
 * A flat leaf of 5 rows takes 15 / (5 + 15) of the root's equation. */
Test(regression, m5p_smooths_a_leaf_towards_its_parent)
{
	const double x[] = { 0, 1, 2, 3, 4, 5, 6, 7, 8, 9 }, slope = 1250 / 82.5;
	const double y[] = { 0, 0, 0, 0, 0, 100, 100, 100, 100, 100 };
	json_t *const json =
		explained(xy_table(NULL, x, y, 10), (struct ct_fit_options){ .learner = "m5p" });
	const json_t *const right = json_object_get(json_object_get(json, "tree"), "right");

	expect_term(right, 0, "(intercept)", 0.25 * 100 + 0.75 * (50 - 4.5 * slope));
	expect_term(right, 1, "x", 0.75 * slope);
	json_decref(json);
}

/* The best line misses the valley by 50. These two round its corner, but far less. */
Test(regression, m5p_and_mlp_follow_a_bend_in_any_unit)
{
	const struct ct_fit_options learners[] = {
		{ .learner = "m5p", .settings = STRINGS("smoothing=0") },
		{ .learner = "mlp" },
	};

	for (size_t i = 0; i < 2; i++) {
		const double miss = worst_miss(valley(1), learners[i]);

		cr_expect_lt(miss, 50.0 / 3);
		cr_expect_float_eq(worst_miss(valley(1e-300), learners[i]), miss, 1e-3);
		cr_expect_float_eq(worst_miss(valley(1e300), learners[i]), miss, 1e-3);
	}
}

Test(regression, mlp_learns_exclusive_or)
{
	const double corners[] = { 0, 0, 0, 0, 1, 1, 1, 0, 1, 1, 1, 0 };
	double cells[40 * 3];

	for (size_t i = 0; i < 40 * 3; i++)
		cells[i] = corners[i % 12];
	for (uint64_t seed = 0; seed < 5; seed++)
		cr_expect_lt(worst_miss(numeric_table(3, 40, cells),
					(struct ct_fit_options){ .learner = "mlp", .seed = seed }),
			     0.1);
}

Test(regression, refuses_too_many_levels_by_name)
{
	struct ct_table *const table = xy_table(STRINGS("a"), (double[]){ 0 }, (double[]){ 0 }, 1);
	struct ct_fit_options options = { 0 };
	struct ct_model *model;
	struct ct_error error;

	for (int i = 0; i < 1000; i++) {
		double cells[] = { 0, i };
		char level[16];

		snprintf(level, sizeof(level), "%d", i);
		cr_assert_eq(ct_table_add_level(table, 0, level, cells, NULL), 0);
		cr_assert_eq(ct_table_add_row(table, cells, NULL), 0);
	}
	EACH_LEARNER(options.learner)
	{
		cr_expect_eq(ct_model_fit(table, &options, &model, &error), -E2BIG);
		cr_expect(strstr(error.message, "not 1001") && strstr(error.message, "'x'"));
	}
	ct_table_free(table);
}

/* Each case replaces one key of a sound state, for a numeric input x. */
Test(regression, refuses_a_damaged_state)
{
	static const char *const cases[][2] = {
		{ "linear", "{\"terms\": [[1, -1, 1, 0]]}" },
		{ "linear", "{\"terms\": [[0, 0, 1, 0]]}" },
		{ "linear", "{\"terms\": [[0, -1, 0, 0]]}" },
		{ "linear", "{\"equation\": [0, [1, 1]]}" },
		{ "linear", "{\"equation\": []}" },
		{ "m5p", "{\"terms\": []}" },
		{ "m5p", "{\"leaves\": [[0]]}" },
		{ "m5p", "{\"tree\": [[0, 1]]}" },
		{ "mlp", "{\"terms\": null}" },
		{ "mlp", "{\"hidden\": 17}" },
		{ "mlp", "{\"hidden\": 0, \"weights\": [0]}" },
		{ "mlp", "{\"hidden\": 1, \"weights\": [0, 0, 0, null]}" },
	};
	struct ct_table *const table = valley(1);

	for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); i++) {
		struct ct_model *const model =
			fitted(table, (struct ct_fit_options){ .learner = cases[i][0] });
		json_t *const json = model->learner->save(model->state);
		void *state = NULL;

		cr_assert_eq(json_object_update_new(json, json_loads(cases[i][1], 0, NULL)), 0);
		cr_expect_eq(model->learner->load(json, model->columns, &state), -EBADMSG, "%s",
			     cases[i][1]);
		model->learner->free(state);
		json_decref(json);
		ct_model_free(model);
	}
	ct_table_free(table);
}
