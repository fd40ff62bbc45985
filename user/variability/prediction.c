#include "user/variability/prediction.h"

#include <stdlib.h>

#include "user/base/error.h"
#include "user/base/memory.h"

int prediction_inputs(const struct feature_model *features, const struct ct_model *model,
		      size_t *inputs)
{
	const struct ct_table *const columns = ct_model_columns(model);

	for (size_t i = 0; i + 1 < ct_table_columns(columns); i++) {
		const char *const name = ct_table_name(columns, i);

		inputs[i] = feature_model_find(features, name);
		if (inputs[i] == NO_FEATURE)
			return fail(
				-ENOENT,
				"%s: the model's input '%s' is not among the features; train it "
				"with this --feature-model",
				features->name, name);
		if (ct_table_kind(columns, i) != CT_KIND_NUMERIC)
			return fail(-EDOM,
				    "%s: the model learned '%s' as text; train it on a column of "
				    "yes and no, or of numbers",
				    features->name, name);
	}
	return 0;
}

int configurations_predict(const struct feature_model *features, const struct ct_model *model,
			   const bool *selected, size_t count, double *predicted)
{
	const struct ct_table *const columns = ct_model_columns(model);
	const size_t width = ct_table_columns(columns) - 1;
	size_t *const inputs = xcalloc(width + 1, sizeof(*inputs));
	double *const cells = xcalloc(width + 1, sizeof(*cells));
	struct ct_error error = { "out of memory" };
	struct ct_table *table = NULL;
	int err = prediction_inputs(features, model, inputs);

	if (err)
		goto out;
	table = ct_table_new();
	err = table ? 0 : -ENOMEM;
	for (size_t i = 0; !err && i < width; i++)
		err = ct_table_add_column(table, ct_table_name(columns, i), CT_KIND_NUMERIC,
					  &error);
	for (size_t row = 0; !err && row < count; row++, selected += features->feature_count) {
		for (size_t i = 0; i < width; i++)
			cells[i] = configuration_cell(features, selected, inputs[i]);
		err = ct_table_add_row(table, cells, &error);
	}
	if (!err)
		err = ct_model_predict(model, table, predicted, &error);
	if (err)
		err = fail(err, "%s: %s", features->name, error.message);
out:
	ct_table_free(table);
	free(cells);
	free(inputs);
	return err;
}
