/* A model file and the store's profiles, as the observer's predictor. */
#pragma once

#include "user/analysis/blame/predictor.h"
#include "user/contention/predict/mix_model.h"

/* metric is what the tenants are measured in, or NULL for nothing. A profile that the model cannot
 * use gets a warning, and is taken for none. */
int predictor_open(const struct mix_model_source *source, const char *metric, double error_max,
		   struct predictor **out, struct error *error);
