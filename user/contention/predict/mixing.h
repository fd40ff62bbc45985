/* How the degradations of pairs combine in a mix: mix^p is the sum of pair^p. With p = 1 they add,
 * and the larger p is, the less a further aggressor adds to the strongest. */
#pragma once

#include "user/contention/predict/dataset.h"
#include "user/contention/profiles/profile.h"

#define MIX_EXPONENT_MIN 0.5
#define MIX_EXPONENT_MAX 8.0

struct mixing {
	size_t largest;  /* The most aggressors in a training row. */
	double exponent; /* p */
};

/* Learns from the rows whose aggressor is a mix, in the feature table that the model
 * was fitted to. With too few of them, p is 1. */
int mixing_fit(const struct dataset *dataset, const struct ct_model *model, struct mixing *mixing,
	       struct ct_error *error);

/* What a pair adds to the sum. A predicted gain adds nothing. */
double mixing_pressure(double exponent, double pair_degradation);

double mixing_degradation(double exponent, double pressure);
