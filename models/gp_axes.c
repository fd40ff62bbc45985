#include "models/gp_axes.h"

#include <errno.h>
#include <stdlib.h>

#include "models/stats.h"

static void list_values(struct ct_axis *axis, const double *cells, size_t rows)
{
	size_t known = 0;

	for (size_t row = 0; row < rows; row++) {
		if (!isnan(cells[row]))
			axis->values[known++] = cells[row];
	}
	ct_sort_doubles(axis->values, known);
	axis->span = 0;
	for (size_t i = 1; i < known; i++) {
		if (axis->values[i] > axis->values[axis->span])
			axis->values[++axis->span] = axis->values[i];
	}
}

static double rank_of(const struct ct_axis *axis, double cell)
{
	const double *const values = axis->values;
	size_t low = 0, high = axis->span;

	if (isnan(cell))
		return floor((double)high / 2);
	if (cell <= values[low])
		return 0;
	if (cell >= values[high])
		return (double)high;
	while (high - low > 1) {
		const size_t middle = (low + high) / 2;

		if (cell < values[middle])
			high = middle;
		else
			low = middle;
	}
	/* fmin also turns the NAN of an overflow into a position. */
	return (double)low + fmin((cell - values[low]) / (values[high] - values[low]), 1);
}

double ct_axis_position(const struct ct_axis *axis, double cell)
{
	if (axis->kind == CT_AXIS_RANK)
		return rank_of(axis, cell);
	if (isnan(cell))
		return (double)axis->span;
	return axis->kind == CT_AXIS_LEVEL ? cell : 0;
}

static int add_axis(struct ct_axes *axes, const struct ct_data *data, size_t input,
		    enum ct_axis_kind kind)
{
	struct ct_axis *const axis = &axes->each[axes->count++];
	const double *const cells = data->inputs[input].cells;

	*axis = (struct ct_axis){ .kind = kind,
				  .input = input,
				  .span = kind == CT_AXIS_LEVEL ? data->inputs[input].levels : 1,
				  .values = calloc(data->rows, sizeof(double)),
				  .trained = calloc(data->rows, sizeof(int32_t)) };
	if (!axis->values || !axis->trained)
		return -ENOMEM;
	if (kind == CT_AXIS_RANK)
		list_values(axis, cells, data->rows);
	for (size_t row = 0; row < data->rows; row++)
		axis->trained[row] = (int32_t)ct_axis_position(axis, cells[row]);
	return 0;
}

static bool any_missing(const double *cells, size_t rows)
{
	while (rows && !isnan(cells[rows - 1]))
		rows--;
	return rows;
}

int ct_axes_init(struct ct_axes *axes, const struct ct_data *data)
{
	int err = 0;

	*axes = (struct ct_axes){ .rows = data->rows,
				  .each = calloc(2 * data->input_count + 1, sizeof(*axes->each)) };
	if (!axes->each)
		return -ENOMEM;
	for (size_t i = 0; !err && i < data->input_count; i++) {
		const struct ct_input *const input = &data->inputs[i];

		err = add_axis(axes, data, i, input->levels ? CT_AXIS_LEVEL : CT_AXIS_RANK);
		if (!err && !input->levels && any_missing(input->cells, data->rows))
			err = add_axis(axes, data, i, CT_AXIS_MISSING);
	}
	return err;
}

void ct_axes_release(struct ct_axes *axes)
{
	for (size_t i = 0; i < axes->count; i++) {
		free(axes->each[i].values);
		free(axes->each[i].trained);
	}
	free(axes->each);
}
