#include "tests/models/tables.h"

#include <stdlib.h>

static void add_column(struct ct_table *table, const char *name, const char *const *levels)
{
	const size_t column = ct_table_columns(table);
	double cell;

	cr_assert_eq(
		ct_table_add_column(table, name, levels ? CT_KIND_NOMINAL : CT_KIND_NUMERIC, NULL),
		0);
	for (; levels && *levels; levels++)
		cr_assert_eq(ct_table_add_level(table, column, *levels, &cell, NULL), 0);
}

struct ct_table *xy_table(const char *const *levels, const double *x, const double *y, size_t rows)
{
	struct ct_table *const table = ct_table_new();

	add_column(table, "x", levels);
	add_column(table, "y", NULL);
	for (size_t i = 0; i < rows; i++)
		cr_assert_eq(ct_table_add_row(table, (double[]){ x[i], y[i] }, NULL), 0);
	return table;
}

struct ct_table *mixed_table(uint64_t seed, size_t rows, double shift)
{
	struct ct_table *const table = ct_table_new();

	add_column(table, "size", NULL);
	add_column(table, "noise", NULL);
	add_column(table, "colour", STRINGS("red", "green", "blue", "grey", "pink"));
	add_column(table, "y", NULL);
	for (size_t i = 0; i < rows; i++) {
		const double size = (double)draw(&seed, 1000) / 7, noise = (double)draw(&seed, 9);
		const uint64_t colour = draw(&seed, 5);
		double cells[] = { size, noise, (double)colour,
				   shift + size + (colour % 2 ? 100 : 0) };

		if (!draw(&seed, 8))
			cells[draw(&seed, 3)] = NAN;
		cr_assert_eq(ct_table_add_row(table, cells, NULL), 0);
	}
	return table;
}

struct ct_model *fitted(const struct ct_table *table, struct ct_fit_options options)
{
	struct ct_model *model = NULL;
	struct ct_error error;

	cr_assert_eq(ct_model_fit(table, &options, &model, &error), 0, "%s", error.message);
	return model;
}

double *predictions(const struct ct_model *model, const struct ct_table *table)
{
	double *const predicted = calloc(ct_table_rows(table), sizeof(*predicted));
	struct ct_error error;

	cr_assert_eq(ct_model_predict(model, table, predicted, &error), 0, "%s", error.message);
	return predicted;
}
