/* What a contention model remembers of its training rows, in its labels: how far they reached, and
 * how the mixes among them added up. */
#pragma once

#include "user/contention/predict/mixing.h"

/* The model was fitted to this feature table. */
int training_range_save(const struct dataset *dataset, struct ct_model *model,
			struct ct_error *error);

/* NAN at both ends if the model does not say. */
struct ct_range training_range_of(const struct ct_model *model, const char *input);

/* A model that does not say has seen only pairs, and they simply add. */
struct mixing training_range_mixing(const struct ct_model *model);
