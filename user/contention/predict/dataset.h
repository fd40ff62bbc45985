/* A table to learn from or to predict. One with a vcs_* or vci_* column is a feature table: only
 * those columns are inputs, and its rows must agree on the conditions of their measurement. */
#pragma once

#include <stdbool.h>

#include "models/model.h"
#include "user/base/error.h"
#include "user/formats/table_file.h"

#define DATASET_CONDITIONS 3

struct dataset {
	struct table_file *file;
	const struct ct_table *table;
	const char *name;
	bool has_features;
	/* The metric, host type and sharing. NULL is unknown, as is a mix of host types. */
	const char *conditions[DATASET_CONDITIONS];
};

/* What a table has to fit: the model that will predict it, or the rows that will train one. */
struct dataset_rules {
	const struct ct_model *model;
	const struct dataset *training;
	const char *text_column; /* Holds names, even if they look like numbers; or NULL. */
	char **ignored;          /* NULL, or names that end with NULL: these may hold anything. */
	bool mix_host_types;
};

/* Release the dataset even after an error. */
int dataset_read(const char *path, const struct dataset_rules *rules, struct dataset *dataset,
		 struct error *error);

/* The same, with a reader in the place of table_file_read(). */
typedef int dataset_reader(const char *path, const char *const *text_columns, const void *context,
			   struct table_file **out, struct error *error);
int dataset_read_by(dataset_reader *reader, const void *context, const char *path,
		    const struct dataset_rules *rules, struct dataset *dataset,
		    struct error *error);

void dataset_release(struct dataset *dataset);

bool dataset_may_be_input(const struct dataset *dataset, size_t column);

/* Saves the dataset's conditions and ranges in a model that was fitted to it, and which ignored
 * columns hold words, so that the model accepts its own table. */
int dataset_label_model(const struct dataset *dataset, const struct dataset_rules *rules,
			struct ct_model *model, struct error *error);
