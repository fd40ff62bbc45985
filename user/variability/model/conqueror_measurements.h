/* SPL Conqueror's measurement files. */
#pragma once

#include "user/formats/table_file.h"
#include "user/variability/model/feature_model.h"

/* Reads a table of configurations: whatever table_file_read() does, or SPL Conqueror's <results>.
 * The latter gets a column for each feature and then one for each quantity measured. model may be
 * NULL: the features are then those that the rows name. */
int measurements_read(const char *path, const char *const *text_columns,
		      const struct feature_model *model, struct table_file **out,
		      struct error *error);
