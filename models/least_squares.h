/* Least squares by the sweep operator (Goodnight 1979): terms enter one at a time, and after each
 * the weights and the error are at hand. Starting costs rows * count^2, and a term count^2. */
#pragma once

#include "models/equation.h"

struct ct_regression {
	const struct ct_data *data;
	const struct ct_encoding *encoding;
	const uint32_t *rows; /* NULL: the first row_count. */
	size_t row_count;
	const uint32_t *terms; /* The candidates; NULL: the first count. */
	size_t count;
	double ridge; /* The penalty on each squared weight. */
};

struct ct_least_squares {
	struct ct_regression problem;
	/* The target is the last of the count + 1 variables. */
	double *products; /* Sums of products about the means: a square, swept as terms enter. */
	double *means;
	double *squares; /* The diagonal before any sweep. */
	bool *entered;
};

/* Starts from the intercept alone. Release it also after -ENOMEM. */
int ct_least_squares_start(const struct ct_regression *problem, struct ct_least_squares *fit);
void ct_least_squares_release(struct ct_least_squares *fit);

/* Enters a candidate, unless those in the fit determine it. */
void ct_least_squares_enter(struct ct_least_squares *fit, size_t candidate);

/* The candidate that would lower the error most, or CT_NOT_FOUND if none would. */
size_t ct_least_squares_best(const struct ct_least_squares *fit);

/* The sum of squared residuals, with the penalty. */
double ct_least_squares_error(const struct ct_least_squares *fit);

/* Replaces an equation with the fit so far. */
int ct_least_squares_equation(const struct ct_least_squares *fit, struct ct_equation *equation);
