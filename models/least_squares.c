#include "models/least_squares.h"

#include <errno.h>
#include <stdlib.h>

/* A smaller share of a sum of squares is taken for rounding. */
#define NEGLIGIBLE 1e-12
/* Rows whose products are added in one pass over the square. */
#define BLOCK 4

static uint32_t term_of(const struct ct_regression *problem, size_t candidate)
{
	return problem->terms ? problem->terms[candidate] : (uint32_t)candidate;
}

static double cell(const struct ct_regression *problem, size_t index, size_t variable)
{
	const size_t row = problem->rows ? problem->rows[index] : index;

	if (variable == problem->count)
		return problem->data->target[row];
	return ct_encode(&problem->encoding->terms[term_of(problem, variable)], problem->data, row);
}

/* Summed from the first cell, so that a constant has exactly no deviation. */
static double mean_of(const struct ct_regression *problem, size_t variable)
{
	const double first = cell(problem, 0, variable);
	double sum = 0;

	for (size_t i = 1; i < problem->row_count; i++)
		sum += cell(problem, i, variable) - first;
	return first + sum / (double)problem->row_count;
}

/* Adds to the lower triangle only. */
static void add_block(struct ct_least_squares *fit, size_t first, double (*restrict block)[BLOCK])
{
	const struct ct_regression *const problem = &fit->problem;
	const size_t size = problem->count + 1;

	for (size_t i = 0; i < size; i++) {
		double *const sums = &fit->products[i * size], *const own = block[i];

		for (size_t k = 0; k < BLOCK; k++)
			own[k] = first + k < problem->row_count
					 ? cell(problem, first + k, i) - fit->means[i]
					 : 0;
		for (size_t j = 0; j <= i; j++)
			sums[j] += (own[0] * block[j][0] + own[2] * block[j][2]) +
				   (own[1] * block[j][1] + own[3] * block[j][3]);
	}
}

int ct_least_squares_start(const struct ct_regression *problem, struct ct_least_squares *fit)
{
	const size_t size = problem->count + 1;
	double(*const block)[BLOCK] = calloc(size, sizeof(*block));

	*fit = (struct ct_least_squares){ .problem = *problem,
					  .products = calloc(size * size, sizeof(double)),
					  .means = calloc(size, sizeof(double)),
					  .squares = calloc(size, sizeof(double)),
					  .entered = calloc(size, sizeof(bool)) };
	if (!block || !fit->products || !fit->means || !fit->squares || !fit->entered) {
		free(block);
		return -ENOMEM;
	}
	for (size_t i = 0; i < size; i++)
		fit->means[i] = mean_of(problem, i);
	for (size_t first = 0; first < problem->row_count; first += BLOCK)
		add_block(fit, first, block);
	for (size_t i = 0; i < size; i++) {
		for (size_t j = 0; j < i; j++)
			fit->products[j * size + i] = fit->products[i * size + j];
		fit->squares[i] = fit->products[i * size + i];
		if (i < problem->count)
			fit->products[i * size + i] += problem->ridge;
	}
	free(block);
	return 0;
}

void ct_least_squares_release(struct ct_least_squares *fit)
{
	free(fit->products);
	free(fit->means);
	free(fit->squares);
	free(fit->entered);
}

static double *row_of(const struct ct_least_squares *fit, size_t variable)
{
	return &fit->products[variable * (fit->problem.count + 1)];
}

static bool can_enter(const struct ct_least_squares *fit, size_t candidate)
{
	return !fit->entered[candidate] &&
	       row_of(fit, candidate)[candidate] > NEGLIGIBLE * fit->squares[candidate];
}

/* No term ever leaves, so the inverse that a full sweep keeps in the pivot's column is not kept. */
void ct_least_squares_enter(struct ct_least_squares *fit, size_t candidate)
{
	const size_t size = fit->problem.count + 1;
	double *const pivots = row_of(fit, candidate);
	const double pivot = pivots[candidate];

	if (!can_enter(fit, candidate))
		return;
	fit->entered[candidate] = true;
	for (size_t j = 0; j < size; j++)
		pivots[j] /= pivot;
	for (size_t i = 0; i < size; i++) {
		double *const row = row_of(fit, i);
		const double factor = row[candidate];

		if (i == candidate || factor == 0)
			continue;
		for (size_t j = 0; j < size; j++)
			row[j] -= factor * pivots[j];
	}
}

size_t ct_least_squares_best(const struct ct_least_squares *fit)
{
	const size_t target = fit->problem.count;
	size_t best = CT_NOT_FOUND;
	double most = 0;

	for (size_t i = 0; i < target; i++) {
		const double *const row = row_of(fit, i);
		const double gain = can_enter(fit, i) ? row[target] * row[target] / row[i] : 0;

		if (gain > most + NEGLIGIBLE * fit->squares[target]) {
			most = gain;
			best = i;
		}
	}
	return best;
}

double ct_least_squares_error(const struct ct_least_squares *fit)
{
	const size_t target = fit->problem.count;

	return fmax(row_of(fit, target)[target], 0);
}

int ct_least_squares_equation(const struct ct_least_squares *fit, struct ct_equation *equation)
{
	const size_t target = fit->problem.count;
	struct ct_weight *const weights = calloc(target + 1, sizeof(*weights));

	if (!weights)
		return -ENOMEM;
	free(equation->weights);
	*equation = (struct ct_equation){ .intercept = fit->means[target], .weights = weights };
	for (size_t i = 0; i < target; i++) {
		const double value = row_of(fit, i)[target];

		if (!fit->entered[i])
			continue;
		weights[equation->count++] = (struct ct_weight){ term_of(&fit->problem, i), value };
		equation->intercept -= value * fit->means[i];
	}
	return 0;
}
