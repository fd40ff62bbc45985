/* A Gaussian process whose parameters are sampled, not optimised: a few dozen rows leave them too
 * uncertain for any one setting to predict well.
 *
 * Up to a scale that is integrated out, the covariance of two rows is
 *	CT_GP_OFFSET + exp(-sum over the axes of weight * distance),
 * plus the noise for a row with itself. */
#pragma once

#include <math.h>

#include "models/learner.h"

/* The space in which the Gaussian process measures how far apart two rows are. */
enum ct_axis_kind {
	CT_AXIS_RANK,    /* A numeric input, by rank among its values. A missing one is midway. */
	CT_AXIS_LEVEL,   /* A nominal input. Being missing is one more level. */
	CT_AXIS_MISSING, /* Whether a numeric input is missing, if it ever was in training. */
};

struct ct_axis {
	enum ct_axis_kind kind;
	size_t input;
	size_t span;      /* The highest position. */
	double *values;   /* For ranks: the span + 1 distinct values, rising. */
	int32_t *trained; /* The position of each training row. */
};

struct ct_axes {
	size_t rows, count;
	struct ct_axis *each;
};

/* Returns 0 or -ENOMEM. Release the axes either way. */
int ct_axes_init(struct ct_axes *axes, const struct ct_data *data);
void ct_axes_release(struct ct_axes *axes);

/* A value between two known ones lies between their ranks, and one beyond them at the end. */
double ct_axis_position(const struct ct_axis *axis, double cell);

/* From 0 to 1, for two positions that differ by gap. */
static inline double ct_axis_distance(const struct ct_axis *axis, double gap)
{
	if (gap == 0)
		return 0;
	return axis->kind == CT_AXIS_RANK ? fabs(gap) / (double)axis->span : 1;
}

#define CT_GP_ROWS_MAX 1000
#define CT_GP_INPUTS_MAX 200
#define CT_GP_DRAWS_MAX 20
#define CT_GP_OFFSET 4

/* Options tend to multiply a cost, so a target that is always positive is modelled by its
 * logarithm. */
struct ct_gp_scale {
	bool logarithmic;
	double centre, low, high;
};

struct ct_gp_scale ct_gp_scale_of(const double *targets, size_t rows);
double ct_gp_to_scale(const struct ct_gp_scale *scale, double target);
double ct_gp_from_scale(const struct ct_gp_scale *scale, double value); /* From low to high. */

/* One setting of the parameters. With the axes, it gives the whole covariance matrix K. */
struct ct_gp_draw {
	double noise;
	double weights[2 * CT_GP_INPUTS_MAX]; /* One an axis. */
	double shares[CT_GP_ROWS_MAX];        /* K^-1 t: what each training row contributes. */
};

struct ct_gp_draws {
	size_t count;
	struct ct_gp_draw each[CT_GP_DRAWS_MAX];
};

/* Fills empty draws from the posterior, given the centred targets t. A sweep tries to move each
 * parameter once. left_out gets each target as the other rows predict it. Returns 0, -ENOMEM, or
 * -EDOM if K was singular. */
int ct_gp_sample(const struct ct_axes *axes, const double *targets, size_t sweeps, uint64_t seed,
		 struct ct_gp_draws *draws, double *left_out);
