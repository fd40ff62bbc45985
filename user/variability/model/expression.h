/* Logic and arithmetic over the features of a model. Errors are left in the tokens. */
#pragma once

#include "user/variability/model/tokens.h"

/* How SPL Conqueror qualifies a constraint. */
enum {
	CONSTRAINT_NEGATED = 1,
	CONSTRAINT_IF_ALL_ON = 2, /* It binds only while every feature that it names is on. */
};

/* Reads a constraint and adds it to the model. */
void expression_add_constraint(struct tokens *tokens, unsigned qualifiers);

/* Reads a function that leads from one value of an option, n, to the next, and gives the option the
 * values from least to most. */
void expression_add_values(struct tokens *tokens, size_t option, double least, double most);
