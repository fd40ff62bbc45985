/* How the degradations of pairs combine in a mix: mix^p is the sum of pair^p. With p = 1 they add,
 * and the larger p is, the less a further aggressor adds to the strongest. */
#pragma once

#include "user/contention/predict/dataset.h"
#include "user/contention/profiles/profile.h"

struct mixing {
	size_t largest;  /* The most aggressors in a training row. */
	double exponent; /* p */
};

/* Saves in the labels of a model, which was fitted to this feature table, how far the rows
 * reached and how the mixes among them added up. */
int training_range_save(const struct dataset *dataset, struct ct_model *model,
			struct ct_error *error);

/* NAN at both ends if the model does not say. */
struct ct_range training_range_of(const struct ct_model *model, const char *input);

/* A model that does not say has seen only pairs, and they simply add. */
struct mixing training_range_mixing(const struct ct_model *model);

/* What a pair adds to the sum. A predicted gain adds nothing. */
double mixing_pressure(double exponent, double pair_degradation);

double mixing_degradation(double exponent, double pressure);
