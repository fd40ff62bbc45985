/* Whether a newly fitted model should replace an old one. Both are judged on the same rows, which
 * neither has learned from. docs/reference/models.md has the method. */
#pragma once

#include "models/options.h"

#define RETRAINING_ROWS_MIN 5

/* Saves in the model a fingerprint of each row that it was fitted to, unless they are too many. */
int retraining_remember_rows(const struct ct_table *table, struct ct_model *model,
			     struct ct_error *error);

struct retraining_result {
	size_t rows;                 /* Those that are new to the old model. */
	double old_error, new_error; /* Mean absolute errors; NAN below RETRAINING_ROWS_MIN. */
	bool better;                 /* Whether the new one's is lower by more than chance. */
};

/* The options say how the new model is fitted, and name the target. */
int retraining_compare(const struct ct_model *old, const struct ct_table *table,
		       const struct ct_fit_options *options, struct retraining_result *result,
		       struct ct_error *error);
