#include <errno.h>
#include <stdlib.h>

#include "models/random.h"
#include "tests/models/tables.h"

#define INTERACTION ((struct ct_fit_options){ .learner = "interaction" })

/* Two random inputs from low to low + 1, and a target that follows them. */
static struct ct_table *table_of(const char *const *names, uint64_t seed, double low,
				 double (*target)(double a, double b))
{
	struct ct_table *const table = ct_table_new();
	struct ct_random random = { seed };

	for (; *names; names++)
		ct_table_add_column(table, *names, CT_KIND_NUMERIC, NULL);
	for (int row = 0; row < 60; row++) {
		const double a = low + ct_random_unit(&random), b = low + ct_random_unit(&random);

		ct_table_add_row(table, (double[]){ a, b, target(a, b) }, NULL);
	}
	return table;
}

static void expect_learned(const char *const *names, double (*target)(double a, double b))
{
	struct ct_table *const train = table_of(names, 1, 0, target);
	struct ct_table *const test = table_of(names, 2, 1, target);
	struct ct_model *const model = fitted(train, INTERACTION);
	double *const predicted = predictions(model, test);

	for (size_t row = 0; row < ct_table_rows(test); row++)
		cr_expect_float_eq(predicted[row], ct_table_cells(test, 2)[row], 1e-6);
	free(predicted);
	ct_model_free(model);
	ct_table_free(train);
	ct_table_free(test);
}

static double product(double sensitivity, double intensity)
{
	return sensitivity * (0.1 + 2 * sqrt(intensity));
}

static double influence(double a, double b)
{
	return 7 - 3 * a + 5 * a * b;
}

static double wave(double a, double b)
{
	return a * (1 + sin(5 * b));
}

Test(interaction, recovers_sensitivity_times_intensity_beyond_the_training_range)
{
	expect_learned(STRINGS("vcs_a", "vci_a", "pd"), product);
}

Test(interaction, recovers_signed_terms_in_any_other_table)
{
	expect_learned(STRINGS("a", "b", "y"), influence);
}

Test(interaction, a_harder_push_never_predicts_less)
{
	for (uint64_t seed = 0; seed < 20; seed++) {
		struct ct_table *const table =
			table_of(STRINGS("vcs_a", "vci_a", "pd"), seed, 0, wave);
		struct ct_model *const model = fitted(table, INTERACTION);
		double *predicted;

		for (int step = 0; step < 10; step++)
			ct_table_add_row(table, (double[]){ 0.5, step / 5.0, NAN }, NULL);
		predicted = predictions(model, table);
		cr_expect_gt(predicted[69], 0);
		for (size_t row = 61; row < 70; row++)
			cr_expect_geq(predicted[row], predicted[row - 1]);
		free(predicted);
		ct_model_free(model);
		ct_table_free(table);
	}
}
