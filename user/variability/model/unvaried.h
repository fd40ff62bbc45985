/* Features that could vary, but never did in training: a model knows nothing of their effect.
 * relevant has an entry for each feature, as features_relevant() gives it. */
#pragma once

#include <jansson.h>

#include "user/variability/model/audit.h"

/* Guo's Intuitions 1 and 2: for each feature, whether it is concrete, and on in some valid
 * configurations but not in all. The caller frees *relevant. */
int features_relevant(const struct feature_model *features, bool **relevant, struct error *error);

/* Saves them in a model that was fitted to the rows of the audit, and says which they are. */
int unvaried_save(const struct feature_model *features, const bool *relevant,
		  const struct audit *audit, struct ct_model *model, struct error *error);

/* Warns of them before a prediction, and says what to measure. Appends to names those in which the
 * configuration may differ from training. */
int unvaried_warn(const struct feature_model *features, const struct ct_model *model,
		  const bool *selected, json_t *names, struct error *error);
