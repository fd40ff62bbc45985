#include "models/data.h"

#include <stdlib.h>

static const double *gather(const double *cells, const uint32_t *rows, size_t count, double *copy)
{
	for (size_t i = 0; i < count; i++)
		copy[i] = cells[rows[i]];
	return copy;
}

struct ct_data *ct_data_select(const struct ct_data *data, const uint32_t *rows, size_t count)
{
	const size_t width = data->input_count;
	struct ct_data *const part = malloc(sizeof(*part) + width * sizeof(struct ct_input) +
					    (width + 1) * count * sizeof(double));
	struct ct_input *inputs;
	double *cells;

	if (!part)
		return NULL;
	inputs = (struct ct_input *)(part + 1);
	cells = (double *)(inputs + width);
	*part = (struct ct_data){ .rows = count, .input_count = width, .inputs = inputs };
	for (size_t i = 0; i < width; i++, cells += count) {
		inputs[i] = data->inputs[i];
		inputs[i].cells = gather(data->inputs[i].cells, rows, count, cells);
	}
	if (data->target)
		part->target = gather(data->target, rows, count, cells);
	return part;
}

uint32_t *ct_rows_in_order(size_t count)
{
	uint32_t *const rows = calloc(count, sizeof(*rows));

	for (uint32_t row = 0; rows && row < count; row++)
		rows[row] = row;
	return rows;
}
