/* Intervals and importance, against tables whose truth is known by construction. */
#include <jansson.h>
#include <stdlib.h>

#include "models/random.h"
#include "tests/models/tables.h"

/* y is x, give or take a tenth of x or else 5. */
static struct ct_table *noisy_line(uint64_t seed, size_t rows, bool relative)
{
	double *const x = calloc(2 * rows, sizeof(*x)), *const y = x + rows;
	struct ct_random random = { seed };
	struct ct_table *table;

	cr_assert_not_null(x);
	for (size_t i = 0; i < rows; i++) {
		x[i] = 10 + 90 * ct_random_unit(&random);
		y[i] = x[i] + (relative ? x[i] / 10 : 5) * (2 * ct_random_unit(&random) - 1);
	}
	table = xy_table(NULL, x, y, rows);
	free(x);
	return table;
}

static double reach(const struct ct_model *model, double predicted)
{
	struct ct_range range;

	cr_assert_eq(ct_model_interval(model, 0.9, predicted, &range, NULL), 0);
	return (range.high - range.low) / 2;
}

/* Nine tenths of uniform noise lie within nine tenths of its bound. */
Test(interval, follows_the_prediction_only_where_errors_do)
{
	const struct ct_fit_options options = { .learner = "linear", .intervals = true };

	for (size_t rows = 1000; rows <= 50000; rows *= 50) {
		for (int relative = 0; relative < 2; relative++) {
			struct ct_table *const table = noisy_line(1, rows, relative);
			struct ct_model *const model = fitted(table, options);

			cr_expect_float_eq(reach(model, 20), relative ? 1.8 : 4.5, 0.4);
			cr_expect_float_eq(reach(model, 90), relative ? 8.1 : 4.5, 0.6);
			ct_model_free(model);
			ct_table_free(table);
		}
	}
}

/* Of y = a * b + c / 2 with signs as inputs, a and b move a variance of 1 each, all of it together,
 * and c a quarter. */
Test(importance, finds_a_product_and_no_other_pair)
{
	const struct ct_fit_options options = { .learner = "cart",
						.settings = STRINGS("min_leaf=1"),
						.importance = true };
	struct ct_table *const table = ct_table_new();
	struct ct_random random = { 2 };
	double first, second, third, pair;
	struct ct_model *model;
	json_t *explanation;
	const char *last;
	char *json;

	for (const char *const *name = STRINGS("a", "b", "c", "y"); *name; name++)
		cr_assert_eq(ct_table_add_column(table, *name, CT_KIND_NUMERIC, NULL), 0);
	for (int row = 0; row < 400; row++) {
		double cells[4];

		for (int i = 0; i < 3; i++)
			cells[i] = ct_random_below(&random, 2) ? 1 : -1;
		cells[3] = cells[0] * cells[1] + cells[2] / 2;
		cr_assert_eq(ct_table_add_row(table, cells, NULL), 0);
	}
	model = fitted(table, options);
	cr_assert_eq(ct_model_explain(model, &json, NULL), 0);
	explanation = json_loads(json, 0, NULL);
	cr_assert_eq(json_unpack(explanation, "{s[{sF}{sF}{sF ss}] s[{sF}!]}", "importance",
				 "share", &first, "share", &second, "share", &third, "input", &last,
				 "interactions", "share", &pair),
		     0);
	cr_expect_float_eq(first, 4.0 / 9, 0.05);
	cr_expect_float_eq(second, 4.0 / 9, 0.05);
	cr_expect_float_eq(third, 1.0 / 9, 0.03);
	cr_expect_float_eq(pair, 4.0 / 9, 0.1);
	cr_expect_str_eq(last, "c");
	json_decref(explanation);
	free(json);
	ct_model_free(model);
	ct_table_free(table);
}
