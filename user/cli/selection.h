/* What `predict` does with one configuration, given as a list of selected features. */
#pragma once

#include "models/model.h"
#include "user/base/error.h"
#include "user/formats/rows.h"
#include "user/variability/model/feature_model.h"

/* Prints text or JSON. A coverage of NAN asks for no interval. */
int selection_predict(const struct feature_model *features, const struct ct_model *model,
		      const char *list, double coverage, enum format format, struct error *error);
