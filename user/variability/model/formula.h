/* Making and evaluating formulas. A formula owns its operands. */
#pragma once

#include "user/variability/model/feature_model.h"

struct formula formula_feature(size_t feature);
struct formula formula_not(struct formula operand);
struct formula formula_implies(struct formula premise, struct formula conclusion);
void formula_add(struct formula *formula, struct formula operand);
void formula_clear(struct formula *formula);

bool formula_holds(const struct formula *formula, const bool *selected);
