#include "models/bins.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>

#include "models/parallel.h"
#include "models/random.h"
#include "models/stats.h"

#define SAMPLE_MAX 16384 /* 64 cells a bin place its ends well enough. */
#define BLOCK_ROWS 4096

struct binning {
	const struct ct_data *data;
	struct ct_bins *bins;
};

/* Keeps up to SAMPLE_MAX of the known cells, one from each stretch of them, and both extremes so
 * that a flag that is seldom set still gets its bin. Returns how many, sorted. */
static size_t draw_sample(const double *cells, size_t rows, double *sample)
{
	struct ct_random random = { 0 };
	double lowest = INFINITY, highest = -INFINITY;
	size_t known = 0, count = 0, stretch, next = 0;

	for (size_t row = 0; row < rows; row++) {
		known += !isnan(cells[row]);
		lowest = cells[row] < lowest ? cells[row] : lowest;
		highest = cells[row] > highest ? cells[row] : highest;
	}
	stretch = known / SAMPLE_MAX + 1;
	for (size_t row = 0, seen = 0; row < rows; row++) {
		if (isnan(cells[row]) || seen++ != next)
			continue;
		sample[count++] = cells[row];
		next = count * stretch + ct_random_below(&random, stretch);
	}
	if (count) {
		ct_sort_doubles(sample, count);
		sample[0] = lowest;
		sample[count - 1] = highest;
	}
	return count;
}

/* Bins share the sample evenly, until there are enough left for each value to have its own. */
static void place_ends(const double *sample, size_t count, struct ct_scale *scale)
{
	size_t gaps = 0, first = 0;
	unsigned bin = 1;

	for (size_t i = 1; i < count; i++)
		gaps += sample[i - 1] < sample[i];
	for (size_t i = 1; i < count; i++) {
		const double low = sample[i - 1], high = sample[i];
		const size_t spare = CT_BINS - 1 - bin;

		if (low == high)
			continue;
		if (gaps-- <= spare || (i - first) * (spare + 1) >= count - first) {
			scale->ends[bin++] = ct_between(low, high);
			first = i;
		}
	}
	scale->bins = bin + 1;
	while (bin < CT_BINS)
		scale->ends[bin++] = INFINITY;
}

static uint8_t bin_of(const struct ct_scale *scale, double cell)
{
	size_t below = 0;

#pragma GCC unroll 8
	for (size_t step = CT_BINS / 2; step; step /= 2)
		below += step * (cell >= scale->ends[below + step]);
	return isnan(cell) ? CT_BIN_MISSING : (uint8_t)(below + 1);
}

static int bin_numbers(const double *cells, size_t rows, struct ct_scale *scale, uint8_t *codes)
{
	double *const sample = malloc(SAMPLE_MAX * sizeof(*sample));

	if (!sample)
		return -ENOMEM;
	place_ends(sample, draw_sample(cells, rows, sample), scale);
	free(sample);
	for (size_t row = 0; row < rows; row++)
		codes[row] = bin_of(scale, cells[row]);
	return 0;
}

struct level {
	uint32_t index, rows;
	uint8_t bin;
};

static int by_index(const void *a, const void *b)
{
	const struct level *const x = a, *const y = b;

	return (x->index > y->index) - (x->index < y->index);
}

static int commonest_first(const void *a, const void *b)
{
	const struct level *const x = a, *const y = b;

	return x->rows == y->rows ? by_index(a, b) : (x->rows < y->rows) - (x->rows > y->rows);
}

static int bin_levels(const struct ct_input *input, size_t rows, struct ct_scale *scale,
		      uint8_t *codes)
{
	struct level *const levels = calloc(input->levels, sizeof(*levels));
	unsigned bin = 1;

	if (!levels)
		return -ENOMEM;
	for (uint32_t i = 0; i < input->levels; i++)
		levels[i].index = i;
	for (size_t row = 0; row < rows; row++)
		if (!isnan(input->cells[row]))
			levels[(size_t)input->cells[row]].rows++;
	qsort(levels, input->levels, sizeof(*levels), commonest_first);
	for (size_t i = CT_BIN_RARE - 1; i < input->levels; i++)
		levels[i].bin = CT_BIN_RARE;
	qsort(levels, input->levels, sizeof(*levels), by_index);
	for (uint32_t i = 0; i < input->levels; i++) {
		if (levels[i].bin != CT_BIN_RARE) {
			scale->levels[bin] = i;
			levels[i].bin = (uint8_t)bin++;
		}
	}
	scale->nominal = true;
	scale->bins = input->levels < CT_BIN_RARE ? bin : CT_BINS;
	for (size_t row = 0; row < rows; row++)
		codes[row] = isnan(input->cells[row]) ? CT_BIN_MISSING
						      : levels[(size_t)input->cells[row]].bin;
	free(levels);
	return 0;
}

static int bin_input(void *context, size_t index)
{
	const struct binning *const binning = context;
	const struct ct_input *const input = &binning->data->inputs[index];
	const struct ct_bins *const bins = binning->bins;
	uint8_t *const codes = &bins->by_input[index * bins->rows];

	if (input->levels)
		return bin_levels(input, bins->rows, &bins->scales[index], codes);
	return bin_numbers(input->cells, bins->rows, &bins->scales[index], codes);
}

static int transpose_block(void *context, size_t block)
{
	const struct ct_bins bins = *(const struct ct_bins *)context;
	const size_t first = block * BLOCK_ROWS;
	const size_t end = first + BLOCK_ROWS < bins.rows ? first + BLOCK_ROWS : bins.rows;

	for (size_t row = first; row < end; row++)
		for (size_t i = 0; i < bins.inputs; i++)
			bins.by_row[row * bins.inputs + i] = bins.by_input[i * bins.rows + row];
	return 0;
}

int ct_bins_fill(struct ct_bins *bins, const struct ct_data *data, unsigned threads)
{
	struct binning binning = { data, bins };

	*bins = (struct ct_bins){ .rows = data->rows,
				  .inputs = data->input_count,
				  .scales = calloc(data->input_count, sizeof(*bins->scales)),
				  .by_input = calloc(data->input_count, data->rows),
				  .by_row = calloc(data->input_count, data->rows) };
	if (!bins->scales || !bins->by_input || !bins->by_row ||
	    ct_parallel(bins->inputs, threads, bin_input, &binning))
		return -ENOMEM;
	for (size_t i = 0; i < bins->inputs; i++)
		if (bins->scales[i].bins > bins->width)
			bins->width = bins->scales[i].bins;
	return ct_parallel((bins->rows - 1) / BLOCK_ROWS + 1, threads, transpose_block, bins);
}

void ct_bins_release(struct ct_bins *bins)
{
	free(bins->scales);
	free(bins->by_input);
	free(bins->by_row);
}
