/* Configurations as rows for a fitted model. Its inputs are matched to features by name, and a
 * yes/no column is 0 and 1 in it, however the training table spelt that. */
#pragma once

#include "models/model.h"
#include "user/variability/model/feature_model.h"

/* Writes the feature behind each input of the model, in the order of ct_model_columns(). An input
 * that is no feature, or that was learned as text, is an error. */
int prediction_inputs(const struct feature_model *features, const struct ct_model *model,
		      size_t *inputs, struct error *error);

/* Predicts count configurations, which follow each other in selected. It fails as
 * prediction_inputs() does. Each call builds a table, so pass many at once. */
int configurations_predict(const struct feature_model *features, const struct ct_model *model,
			   const bool *selected, size_t count, double *predicted,
			   struct error *error);
