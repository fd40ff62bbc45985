/* A model's JSON, and all that can be asked of a model that loads. */
#include <math.h>

/* For checksum_of(): no mutant would get past the checksum by chance. */
#include "models/auto_choice.h"
#include "models/model_json.c" /* NOLINT(bugprone-suspicious-include) */
#include "models/table.h"
#include "tests/fuzz/harness.h"
#include "user/views/text/explanation.h"

#define ROWS 4

static char *sealed(const char *text)
{
	json_t *const document = json_loads(text, 0, NULL);
	char checksum[CHECKSUM_SIZE], *json;

	if (!json_is_object(document)) {
		json_decref(document);
		return xstrdup(text);
	}
	json_object_set_new(document, "checksum", json_string(checksum_of(document, checksum)));
	json = json_dumps(document, JSON_COMPACT);
	json_decref(document);
	return json;
}

/* The first row is all missing. */
static struct ct_table *rows_for(const struct ct_table *columns)
{
	static const double numbers[ROWS] = { NAN, 0, 2.5, -1e9 };
	double *const cells = xcalloc(ct_table_columns(columns), sizeof(*cells));
	struct ct_table *const table = ct_table_new();

	for (size_t i = 0; i < ct_table_columns(columns); i++)
		require(!ct_table_add_column_like(table, columns, i, NULL));
	for (size_t row = 0; row < ROWS; row++) {
		for (size_t i = 0; i < ct_table_columns(columns); i++) {
			const size_t levels = ct_table_levels(columns, i);

			if (ct_table_kind(columns, i) == CT_KIND_NUMERIC)
				cells[i] = numbers[row];
			else
				cells[i] = row && levels ? (double)(row % levels) : NAN;
		}
		require(!ct_table_add_row(table, cells, NULL));
	}
	free(cells);
	return table;
}

/* A model that is saved and read back predicts the same bits. */
static void predict(const struct ct_model *model)
{
	struct ct_table *const table = rows_for(ct_model_columns(model));
	double before[ROWS], after[ROWS];
	struct ct_model *copy;
	struct ct_range range;
	char *json;

	require(!ct_model_to_json(model, &json, NULL));
	require(!ct_model_from_json(json, strlen(json), &copy, NULL));
	if (!ct_model_predict(model, table, before, NULL)) {
		require(!ct_model_predict(copy, table, after, NULL));
		for (size_t row = 0; row < ROWS; row++)
			require(isfinite(before[row]) && before[row] == after[row]);
		if (!ct_model_interval(model, 0.5, before[1], &range, NULL))
			require(range.low <= before[1] && before[1] <= range.high);
	}
	ct_model_free(copy);
	ct_table_free(table);
	free(json);
}

static void explain(const struct ct_model *model)
{
	char choice[CT_CHOICE_SIZE], *json;
	json_t *explanation;

	ct_model_choice(model, choice);
	if (ct_model_explain(model, &json, NULL))
		return;
	explanation = json_loads(json, 0, NULL);
	explanation_print(explanation);
	if (json_object_get(explanation, "tree"))
		explanation_print_dot(explanation);
	json_decref(explanation);
	free(json);
}

void fuzz(void)
{
	char *const json = sealed(next_part());
	struct ct_error error = { "" };
	struct ct_model *model;

	if (ct_model_from_json(json, strlen(json), &model, &error)) {
		require(*error.message);
	} else {
		predict(model);
		explain(model);
		ct_model_free(model);
	}
	free(json);
}
