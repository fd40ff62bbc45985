#include "models/fold.h"

#include <math.h>
#include <stdlib.h>

#include "models/data.h"
#include "models/error.h"

double *ct_held_out_new(size_t rows)
{
	double *const held_out = calloc(rows, sizeof(*held_out));

	for (size_t row = 0; held_out && row < rows; row++)
		held_out[row] = NAN;
	return held_out;
}

uint32_t *ct_row_order_new(struct ct_random random, size_t rows)
{
	uint32_t *const row_order = ct_rows_in_order(2 * rows);

	if (!row_order)
		return NULL;
	ct_random_shuffle(&random, row_order, rows);
	for (size_t i = 0; i < rows; i++)
		row_order[rows + i] = row_order[i];
	return row_order;
}

int ct_fold_predict(const struct ct_learner *learner, struct ct_job job, struct ct_fold fold,
		    double *predicted, struct ct_error *error)
{
	struct ct_data *const test = ct_data_select(&job.data, fold.run, fold.tested);
	struct ct_data *const train =
		ct_data_select(&job.data, fold.run + fold.tested, fold.learned);
	double *const values = calloc(fold.tested, sizeof(*values));
	void *state = NULL;
	int err = test && train && values ? 0 : ct_no_memory(error);

	if (!err) {
		job.data = *train;
		job.held_out = NULL;
		err = learner->fit(&job, &state, error);
	}
	if (!err)
		learner->predict(state, test, values);
	for (size_t i = 0; !err && i < fold.tested; i++)
		predicted[fold.run[i]] = values[i];
	learner->free(state);
	free(values);
	free(train);
	free(test);
	return err;
}
