#include "user/variability/model/feature_model.h"

#include <stdlib.h>

#include "user/base/memory.h"

struct formula formula_feature(size_t feature)
{
	return (struct formula){ .kind = FORMULA_FEATURE, .feature = feature };
}

struct formula formula_not(struct formula operand)
{
	struct formula formula = { .kind = FORMULA_NOT };

	formula_add(&formula, operand);
	return formula;
}

struct formula formula_implies(struct formula premise, struct formula conclusion)
{
	struct formula formula = { .kind = FORMULA_OR };

	formula_add(&formula, formula_not(premise));
	formula_add(&formula, conclusion);
	return formula;
}

void formula_add(struct formula *formula, struct formula operand)
{
	*APPEND(formula->operands, formula->count) = operand;
}

void formula_clear(struct formula *formula)
{
	while (formula->count)
		formula_clear(&formula->operands[--formula->count]);
	free(formula->operands);
	formula->operands = NULL;
}

bool formula_holds(const struct formula *formula, const bool *selected)
{
	size_t holding = 0;

	for (size_t i = 0; i < formula->count; i++)
		holding += formula_holds(&formula->operands[i], selected);
	switch (formula->kind) {
	case FORMULA_FEATURE:
		return selected[formula->feature];
	case FORMULA_NOT:
		return !holding;
	case FORMULA_AND:
		return holding == formula->count;
	case FORMULA_OR:
		return holding;
	case FORMULA_IFF:
		return holding != 1;
	case FORMULA_BETWEEN:
		break;
	}
	return holding >= formula->least && holding <= formula->most;
}
