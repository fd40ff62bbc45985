/* Predictions for rows that the program makes up, and that no file holds. */
#pragma once

#include "models/model.h"

/* cells holds the rows one after the other, each with a number for every input of the model, in
 * the model's order. */
int matrix_predict(const struct ct_model *model, const double *cells, size_t rows,
		   double *predicted, struct ct_error *error);
