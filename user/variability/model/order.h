/* The order of a decision diagram's levels, on which its size depends exponentially. */
#pragma once

#include "user/variability/model/feature_model.h"

/* Writes each feature once, keeping those that share a constraint close together. The order
 * depends on the model alone. */
void order_features(const struct feature_model *model, uint32_t *order);
