#include "user/variability/model/prediction.h"

#include <stdlib.h>

#include "user/base/memory.h"
#include "user/formats/matrix.h"

int prediction_inputs(const struct feature_model *features, const struct ct_model *model,
		      size_t *inputs, struct error *error)
{
	const struct ct_table *const columns = ct_model_columns(model);

	for (size_t i = 0; i + 1 < ct_table_columns(columns); i++) {
		const char *const name = ct_table_name(columns, i);

		inputs[i] = feature_model_find(features, name);
		if (inputs[i] == NO_FEATURE)
			return fail(error, -ENOENT,
				    "%s: the model's input '%s' is not among the features; train "
				    "it with this %s",
				    features->name, name,
				    setting_name(error, SETTING_FEATURE_MODEL));
		if (ct_table_kind(columns, i) != CT_KIND_NUMERIC)
			return fail(error, -EDOM,
				    "%s: the model learned '%s' as text; train it on a column of "
				    "yes and no, or of numbers",
				    features->name, name);
	}
	return 0;
}

int configurations_predict(const struct feature_model *features, const struct ct_model *model,
			   const bool *selected, size_t count, double *predicted,
			   struct error *error)
{
	const size_t width = ct_table_columns(ct_model_columns(model)) - 1;
	size_t *const inputs = xcalloc(width, sizeof(*inputs));
	double *const cells = xcalloc(count * width, sizeof(*cells));
	struct ct_error cause;
	int err = prediction_inputs(features, model, inputs, error);

	for (size_t row = 0; !err && row < count; row++, selected += features->feature_count)
		for (size_t i = 0; i < width; i++)
			cells[row * width + i] = configuration_cell(features, selected, inputs[i]);
	if (!err && (err = matrix_predict(model, cells, count, predicted, &cause)))
		err = fail(error, err, "%s: %s", features->name, cause.message);
	free(cells);
	free(inputs);
	return err;
}
