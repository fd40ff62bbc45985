/* Linear regression. The default ridge is too small to move a weight that the rows determine. Where
 * they leave a choice, as collinear columns or too few rows do, it picks the smallest weights. */
#include <stdlib.h>

#include "models/error.h"
#include "models/least_squares.h"

#define WIDTH_MAX 1000

enum {
	RIDGE
};

struct linear {
	struct ct_encoding encoding;
	struct ct_equation equation;
};

static int solve(const struct ct_job *job, struct linear *linear)
{
	const struct ct_regression problem = {
		.data = &job->data,
		.encoding = &linear->encoding,
		.row_count = job->data.rows,
		.count = linear->encoding.width,
		.ridge = job->settings[RIDGE] * (double)job->data.rows,
	};
	struct ct_least_squares squares;
	int err = ct_least_squares_start(&problem, &squares);

	for (size_t i = 0; !err && i < problem.count; i++)
		ct_least_squares_enter(&squares, i);
	if (!err)
		err = ct_least_squares_equation(&squares, &linear->equation);
	ct_least_squares_release(&squares);
	return err;
}

static int fit(const struct ct_job *job, void **state, struct ct_error *error)
{
	const int err = ct_encoded_fit(&job->data, WIDTH_MAX, sizeof(struct linear), state, error);

	return !err && solve(job, *state) ? ct_no_memory(error) : err;
}

static void predict(const void *state, const struct ct_data *data, double *predicted)
{
	const struct linear *const linear = state;

	for (size_t row = 0; row < data->rows; row++)
		predicted[row] =
			ct_equation_predict(&linear->equation, &linear->encoding, data, row);
}

static json_t *save(const void *state)
{
	const struct linear *const linear = state;

	return json_pack("{soso}", "terms", ct_encoding_save(&linear->encoding), "equation",
			 ct_equation_save(&linear->equation));
}

static int load(json_t *json, const struct ct_table *columns, void **state)
{
	const int err = ct_encoded_load(json, columns, sizeof(struct linear), state);
	struct linear *const linear = *state;

	if (err)
		return err;
	return ct_equation_load(json_object_get(json, "equation"), &linear->encoding,
				&linear->equation);
}

static int explain(const void *state, const struct ct_table *columns, json_t *explanation)
{
	const struct linear *const linear = state;

	return ct_equation_explain(&linear->equation, &linear->encoding, columns, explanation);
}

static void release(void *state)
{
	struct linear *const linear = state;

	if (!linear)
		return;
	free(linear->encoding.terms);
	free(linear->equation.weights);
	free(linear);
}

const struct ct_learner ct_linear = {
	.name = "linear",
	.settings = {
		[RIDGE] = { "ridge", .fallback = 1e-10, .min = 0, .max = 1e6, .fractional = true },
	},
	.fit = fit,
	.predict = predict,
	.save = save,
	.load = load,
	.explain = explain,
	.free = release,
};
