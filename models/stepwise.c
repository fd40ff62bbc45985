#include "models/stepwise.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define NEGLIGIBLE 1e-10 /* The share of a sum of squares that may be mere rounding. */
#define STEPS_PER_TERM 8 /* Rounding could make a product come and go for ever. */

/* Only inner products are kept, so the rows are read once for each product that is taken. */
struct stepwise_search {
	const struct ct_stepwise *problem;
	struct ct_product *products;
	size_t count;
	double *squares, *with_target; /* Of each product. */
	double target_squares;
	size_t *taken, taken_count;
	double *inner;    /* For each one taken, with every product. */
	double *cholesky; /* Of the inner products among those taken; rows are most long. */
	double *solution, *scratch, *values;
};

static const double *column(const struct stepwise_search *search, uint32_t index)
{
	return search->problem->columns + index * search->problem->rows;
}

static void evaluate(const struct stepwise_search *search, size_t product)
{
	const double *const left = column(search, search->products[product].left);
	const double *const right = column(search, search->products[product].right);

	for (size_t row = 0; row < search->problem->rows; row++)
		search->values[row] = left[row] * right[row];
}

static double inner_product(const struct stepwise_search *search, size_t product,
			    const double *values)
{
	const double *const left = column(search, search->products[product].left);
	const double *const right = column(search, search->products[product].right);
	double sum = 0;

	for (size_t row = 0; row < search->problem->rows; row++)
		sum += left[row] * right[row] * values[row];
	return sum;
}

/* Writes a product's coordinates in an orthonormal basis of the first count taken, and returns the
 * sum of squares that they leave. */
static double project(const struct stepwise_search *search, size_t product, size_t count,
		      double *along)
{
	double left_over = search->squares[product];

	for (size_t i = 0; i < count; i++) {
		const double *const row = &search->cholesky[i * search->problem->most];
		double sum = search->inner[i * search->count + product];

		for (size_t j = 0; j < i; j++)
			sum -= row[j] * along[j];
		along[i] = sum / row[i];
		left_over -= along[i] * along[i];
	}
	return left_over;
}

/* The unconstrained fit of those taken. */
static void solve(const struct stepwise_search *search)
{
	const size_t most = search->problem->most, count = search->taken_count;
	double *const x = search->solution;

	for (size_t i = 0; i < count; i++) {
		double *const row = &search->cholesky[i * most];

		row[i] = sqrt(project(search, search->taken[i], i, row));
		x[i] = search->with_target[search->taken[i]];
		for (size_t j = 0; j < i; j++)
			x[i] -= row[j] * x[j];
		x[i] /= row[i];
	}
	for (size_t i = count; i--;) {
		for (size_t j = i + 1; j < count; j++)
			x[i] -= search->cholesky[j * most + i] * x[j];
		x[i] /= search->cholesky[i * most + i];
	}
}

static double *coefficient(const struct stepwise_search *search, size_t position)
{
	return &search->products[search->taken[position]].coefficient;
}

/* How much taking a product would lower the squared error. */
static double gain_of(const struct stepwise_search *search, size_t product)
{
	const double left_over = project(search, product, search->taken_count, search->scratch);
	double slope = search->with_target[product];

	for (size_t i = 0; i < search->taken_count; i++)
		slope -= *coefficient(search, i) * search->inner[i * search->count + product];
	if (!(left_over > NEGLIGIBLE * search->squares[product]) ||
	    (search->problem->non_negative && slope < 0))
		return 0;
	return slope / left_over * slope;
}

static double least_gain(const struct stepwise_search *search)
{
	const double rows = (double)search->problem->rows;
	const double rounding = NEGLIGIBLE * search->target_squares;
	double error = search->target_squares;

	if (search->problem->non_negative)
		return rounding;
	if (search->taken_count + 1 >= search->problem->rows)
		return INFINITY;
	for (size_t i = 0; i < search->taken_count; i++)
		error -= *coefficient(search, i) * search->with_target[search->taken[i]];
	/* rows * log(error) must fall by log(rows) + log(count). */
	return fmax(rounding, error * (1 - pow(rows * (double)search->count, -1 / rows)));
}

/* Of equal products the first wins. SIZE_MAX if none is worth taking. */
static size_t best_product(const struct stepwise_search *search)
{
	double best_gain = least_gain(search);
	size_t best = SIZE_MAX;

	for (size_t product = 0; product < search->count; product++) {
		const double gain = gain_of(search, product);

		if (gain > best_gain && isfinite(gain)) {
			best_gain = gain * (1 + NEGLIGIBLE);
			best = product;
		}
	}
	return best;
}

static void drop(struct stepwise_search *search, size_t position)
{
	const size_t last = --search->taken_count;

	*coefficient(search, position) = 0;
	search->taken[position] = search->taken[last];
	memmove(&search->inner[position * search->count], &search->inner[last * search->count],
		search->count * sizeof(double));
}

/* Moves the coefficients to the solution, or only until one of them reaches a bound of 0. Returns
 * that one's position, or SIZE_MAX. */
static size_t advance(const struct stepwise_search *search)
{
	size_t blocking = SIZE_MAX;
	double share = 1;

	for (size_t i = 0; search->problem->non_negative && i < search->taken_count; i++) {
		const double from = *coefficient(search, i), to = search->solution[i];

		if (to < 0 && from / (from - to) <= share) {
			share = from / (from - to);
			blocking = i;
		}
	}
	for (size_t i = 0; i < search->taken_count; i++)
		*coefficient(search, i) =
			(1 - share) * *coefficient(search, i) + share * search->solution[i];
	return blocking;
}

static void take(struct stepwise_search *search, size_t product)
{
	double *const inner = &search->inner[search->taken_count * search->count];

	evaluate(search, product);
	for (size_t other = 0; other < search->count; other++)
		inner[other] = inner_product(search, other, search->values);
	search->taken[search->taken_count++] = product;
	for (;;) {
		size_t blocking;

		solve(search);
		blocking = advance(search);
		if (blocking == SIZE_MAX)
			return;
		drop(search, blocking);
	}
}

static void run(struct stepwise_search *search)
{
	const struct ct_stepwise *const problem = search->problem;

	for (size_t row = 0; row < problem->rows; row++)
		search->target_squares += problem->target[row] * problem->target[row];
	for (size_t product = 0; product < search->count; product++) {
		evaluate(search, product);
		search->products[product].coefficient = 0;
		search->squares[product] = inner_product(search, product, search->values);
		search->with_target[product] = inner_product(search, product, problem->target);
	}
	if (!problem->non_negative)
		take(search, 0);
	for (size_t step = 0;
	     step < STEPS_PER_TERM * problem->most && search->taken_count < problem->most; step++) {
		const size_t product = best_product(search);

		if (product == SIZE_MAX)
			return;
		take(search, product);
	}
}

int ct_stepwise_fit(const struct ct_stepwise *problem, struct ct_product *products, size_t count)
{
	const size_t most = problem->most;
	double *const block = calloc((2 + most) * (count + most) + problem->rows, sizeof(*block));
	struct stepwise_search search = { .problem = problem,
					  .products = products,
					  .count = count,
					  .taken = calloc(most, sizeof(*search.taken)) };
	const int err = block && search.taken ? 0 : -ENOMEM;

	if (!err) {
		search.squares = block;
		search.with_target = search.squares + count;
		search.inner = search.with_target + count;
		search.cholesky = search.inner + most * count;
		search.solution = search.cholesky + most * most;
		search.scratch = search.solution + most;
		search.values = search.scratch + most;
		run(&search);
	}
	free(search.taken);
	free(block);
	return err;
}
