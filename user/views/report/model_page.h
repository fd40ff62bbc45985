/* The HTML page on how well a model predicts a table. */
#pragma once

#include "user/base/error.h"
#include "user/contention/predict/dataset.h"

/* The table must have the model's target. name is the model's, for the title. */
int report_model(FILE *page, const char *name, const struct ct_model *model,
		 const struct dataset *data, struct error *error);
