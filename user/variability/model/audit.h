/* A table of configurations, held against its feature model. */
#pragma once

#include "user/formats/table_file.h"
#include "user/variability/model/feature_model.h"

struct audit {
	size_t rows;
	size_t *selecting; /* For each feature, the rows that have it on. */
};

/* Counts the rows that have a value in the column target, or all if that is CT_NOT_FOUND, and
 * notes those that break the model. A row with an empty cell is counted but not judged. The
 * caller frees audit->selecting, even after an error. */
int audit_take(const struct feature_model *model, const struct table_file *file, size_t target,
	       struct audit *audit, struct error *error);
