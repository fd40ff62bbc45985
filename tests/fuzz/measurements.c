/* SPL Conqueror's <results>, with and without a feature model. */
#include "user/variability/model/conqueror_measurements.h"

#include "tests/fuzz/feature_models.h"
#include "tests/fuzz/harness.h"

static void read_with(const char *path, const struct feature_model *model)
{
	struct table_file *file;

	if (!accepted(measurements_read(path, NULL, model, &file, ERROR)))
		return;
	require(ct_table_rows(table_file_table(file)) > 0);
	require(!table_file_print(file, stdout, FORMAT_CSV, NULL, 0));
	table_file_free(file);
}

void fuzz(void)
{
	const char *const path = input_file();

	read_with(path, NULL);
	read_with(path, database_model());
}
