/* Text is parsed into terms. Logic then becomes a formula as it stands, and a comparison becomes
 * the choice among those combinations of values for which it holds. */
#include "user/variability/model/tokens.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "user/base/memory.h"

#define MAX_STEPS 4000000
#define MAX_COMBINATIONS 100000
#define MAX_COMPARED 16
#define STEP_DECIMALS 1e3 /* SPL Conqueror rounds each step to these. */

enum operation {
	IFF,
	IMPLIES,
	OR,
	AND,
	NOT,
	EQUAL,
	UNEQUAL,
	LESS,
	AT_MOST,
	GREATER,
	AT_LEAST,
	ADD,
	SUBTRACT,
	MULTIPLY,
	DIVIDE,
	NEGATE,
	NUMBER,
	FEATURE,
};

/* As in UVL's grammar, all of them group to the left. */
enum {
	BINDS_NOT = 5,
	BINDS_NEGATE = 9
};
static const struct infix {
	const char *sign;
	enum operation operation;
	int binds;
} infixes[] = {
	{ "<=>", IFF, 1 },    { "=>", IMPLIES, 2 }, { "|", OR, 3 },        { "&", AND, 4 },
	{ "==", EQUAL, 6 },   { "=", EQUAL, 6 },    { "!=", UNEQUAL, 6 },  { "<", LESS, 6 },
	{ "<=", AT_MOST, 6 }, { ">", GREATER, 6 },  { ">=", AT_LEAST, 6 }, { "+", ADD, 7 },
	{ "-", SUBTRACT, 7 }, { "*", MULTIPLY, 8 }, { "/", DIVIDE, 8 },
};

struct syntax {
	enum operation operation;
	double number;
	size_t feature, height, count;
	struct syntax *operands;
};

/* The features in a piece of arithmetic, and the numbers that they stand for just now. */
struct variables {
	size_t features[MAX_COMPARED], count;
	double values[MAX_COMPARED];
};

static void term_clear(struct syntax *term)
{
	while (term->count)
		term_clear(&term->operands[--term->count]);
	free(term->operands);
}

static void check_height(struct tokens *tokens, size_t height)
{
	if (height > MAX_NESTING)
		tokens_fail(tokens, "the formula passes the limit of %d levels; split it",
			    MAX_NESTING);
}

static void spend_step(struct tokens *tokens)
{
	if (tokens->builder->steps++ == MAX_STEPS)
		tokens_fail(tokens,
			    "the formulas pass the limit of %d steps; use fewer, or fewer values",
			    MAX_STEPS);
}

static void add_operand(struct tokens *tokens, struct syntax *term, struct syntax operand)
{
	*APPEND(term->operands, term->count) = operand;
	if (term->height <= operand.height)
		term->height = operand.height + 1;
	check_height(tokens, term->height);
}

static struct syntax apply(struct tokens *tokens, enum operation operation, struct syntax operand)
{
	struct syntax term = { .operation = operation };

	add_operand(tokens, &term, operand);
	return term;
}

/* Whether the name at hand is no feature's, but that of an attribute: cache.cost or
 * "cache".cost. */
static bool is_attribute(const struct tokens *tokens, const char *name)
{
	const struct feature_model *const model = tokens->builder->model;
	char *const owner = xasprintf("%.*s", (int)strcspn(name, "."), name);
	const bool owned = feature_model_find(model, name) == NO_FEATURE &&
			   feature_model_find(model, owner) != NO_FEATURE;

	free(owner);
	return tokens->dialect == DIALECT_UVL &&
	       (*tokens->end == '.' || (owned && tokens->kind == TOKEN_WORD));
}

static struct syntax parse_leaf(struct tokens *tokens)
{
	struct syntax term = { .operation = FEATURE };
	char *const text = tokens_text(tokens);

	if (tokens->kind == TOKEN_NUMBER) {
		char *const comma = strchr(text, ',');

		term.operation = NUMBER;
		term.feature = feature_model_find(tokens->builder->model, text);
		if (comma)
			*comma = '.';
		term.number = strtod(text, NULL);
	} else if (tokens->kind != TOKEN_WORD && tokens->kind != TOKEN_QUOTED) {
		tokens_expected(tokens, "a feature, a number, ! or (");
	} else if (*tokens->end == '(') {
		tokens_fail(tokens, "the function %.40s is not read; write the formula out", text);
	} else if (is_attribute(tokens, text)) {
		tokens_fail(tokens,
			    "attributes in constraints are not read; at %.40s, write the "
			    "attribute's number times its feature, as in 3 * cache",
			    text);
	} else if (tokens->stepped != NO_FEATURE && !strcmp(text, "n")) {
		term.feature = tokens->stepped;
	} else if (builder_find(tokens->builder, text, tokens->line, &term.feature)) {
		tokens_stop(tokens, -EBADMSG);
	}
	free(text);
	tokens_next(tokens);
	return term;
}

static const struct infix *infix_at(const struct tokens *tokens)
{
	for (size_t i = 0; i < COUNT_OF(infixes); i++)
		if (tokens_at(tokens, infixes[i].sign))
			return &infixes[i];
	return NULL;
}

/* Reads up to the first sign that binds no tighter than outer. */
static struct syntax parse(struct tokens *tokens, int outer, size_t depth)
{
	const struct infix *infix;
	struct syntax term;

	check_height(tokens, depth);
	spend_step(tokens);
	if (tokens_take(tokens, "!")) {
		term = apply(tokens, NOT, parse(tokens, BINDS_NOT, depth + 1));
	} else if (tokens_take(tokens, "-")) {
		term = apply(tokens, NEGATE, parse(tokens, BINDS_NEGATE, depth + 1));
	} else if (tokens_take(tokens, "(")) {
		term = parse(tokens, 0, depth + 1);
		if (!tokens_take(tokens, ")"))
			tokens_expected(tokens, "an operator or )");
	} else {
		term = parse_leaf(tokens);
	}
	while ((infix = infix_at(tokens)) && infix->binds > outer) {
		if (term.operation != infix->operation ||
		    (term.operation != AND && term.operation != OR))
			term = apply(tokens, infix->operation, term);
		tokens_next(tokens);
		add_operand(tokens, &term, parse(tokens, infix->binds, depth));
	}
	return term;
}

static size_t variable_of(const struct variables *variables, size_t feature)
{
	size_t i = 0;

	while (i < variables->count && variables->features[i] != feature)
		i++;
	return i;
}

/* Also checks that the term is arithmetic. */
static void collect(struct tokens *tokens, const struct syntax *term, struct variables *variables)
{
	if (term->operation < ADD)
		tokens_fail(tokens, "a condition stands where a number belongs; join conditions "
				    "with & or |");
	for (size_t i = 0; i < term->count; i++)
		collect(tokens, &term->operands[i], variables);
	if (term->operation != FEATURE || variable_of(variables, term->feature) < variables->count)
		return;
	if (variables->count == MAX_COMPARED)
		tokens_fail(tokens, "a comparison has more than the limit of %d features; split it",
			    MAX_COMPARED);
	else
		variables->features[variables->count++] = term->feature;
}

/* 0.1 + 0.2 equals 0.3. */
static bool equal(double a, double b)
{
	return fabs(a - b) <= 1e-14 * fmin(fabs(a), fabs(b));
}

static double evaluate(struct tokens *tokens, const struct syntax *term,
		       const struct variables *variables)
{
	const double a = term->count > 0 ? evaluate(tokens, &term->operands[0], variables) : 0;
	const double b = term->count > 1 ? evaluate(tokens, &term->operands[1], variables) : 0;

	spend_step(tokens);
	switch (term->operation) {
	case EQUAL:
		return equal(a, b);
	case UNEQUAL:
		return !equal(a, b);
	case LESS:
		return a < b && !equal(a, b);
	case AT_MOST:
		return a < b || equal(a, b);
	case GREATER:
		return a > b && !equal(a, b);
	case AT_LEAST:
		return a > b || equal(a, b);
	case ADD:
		return a + b;
	case SUBTRACT:
		return a - b;
	case MULTIPLY:
		return a * b;
	case DIVIDE:
		return a / b;
	case NEGATE:
		return -a;
	case FEATURE:
		return variables->values[variable_of(variables, term->feature)];
	default:
		return term->number;
	}
}

/* The choices for the variables from first on under which the comparison holds. A feature that is
 * off counts as 0, and a switch that is on as 1. */
static struct formula expand(struct tokens *tokens, const struct syntax *comparison,
			     struct variables *variables, size_t first)
{
	const struct feature *const features = tokens->builder->model->features;
	struct formula any = { .kind = FORMULA_OR };
	size_t feature, choices;

	if (first == variables->count)
		return evaluate(tokens, comparison, variables) != 0
			       ? (struct formula){ .kind = FORMULA_AND }
			       : any;
	feature = variables->features[first];
	choices = features[feature].value_count ? features[feature].value_count : 1;
	for (size_t i = 0; i <= choices && !tokens->err; i++) {
		const size_t chosen = features[feature].value_count ? feature + i : feature;
		const double on =
			features[chosen].kind == FEATURE_VALUE ? features[chosen].value : 1;
		struct formula both = { .kind = FORMULA_AND }, rest;

		variables->values[first] = i ? on : 0;
		rest = expand(tokens, comparison, variables, first + 1);
		if (rest.kind == FORMULA_OR && !rest.count)
			continue;
		formula_add(&both,
			    i ? formula_feature(chosen) : formula_not(formula_feature(chosen)));
		formula_add(&both, rest);
		formula_add(&any, both);
	}
	return any;
}

static struct formula compare(struct tokens *tokens, const struct syntax *comparison)
{
	const struct feature *const features = tokens->builder->model->features;
	struct variables variables = { 0 };
	double combinations = 1;

	for (size_t i = 0; i < comparison->count; i++)
		collect(tokens, &comparison->operands[i], &variables);
	for (size_t i = 0; i < variables.count; i++)
		combinations *= fmax((double)features[variables.features[i]].value_count + 1, 2);
	if (combinations > MAX_COMBINATIONS)
		tokens_fail(tokens,
			    "a comparison has more than the limit of %d combinations; use fewer "
			    "values",
			    MAX_COMBINATIONS);
	return tokens->err ? (struct formula){ .kind = FORMULA_OR }
			   : expand(tokens, comparison, &variables, 0);
}

static struct formula to_formula(struct tokens *tokens, const struct syntax *term)
{
	struct formula formula = { .kind = FORMULA_OR };

	/* Where a condition belongs, a number is the feature of that name. */
	if (term->operation >= NUMBER && term->feature != NO_FEATURE)
		return formula_feature(term->feature);
	switch (term->operation) {
	case NOT:
	case NEGATE: /* SPL Conqueror also writes -a for !a. */
		return formula_not(to_formula(tokens, &term->operands[0]));
	case IMPLIES:
		formula = to_formula(tokens, &term->operands[0]);
		return formula_implies(formula, to_formula(tokens, &term->operands[1]));
	case IFF:
		formula.kind = FORMULA_IFF;
		break;
	case AND:
		formula.kind = FORMULA_AND;
		break;
	case OR:
		break;
	default:
		if (term->operation < ADD)
			return compare(tokens, term);
		tokens_fail(tokens, "a number stands where a condition belongs; compare it, as in "
				    "cache >= 64, or put a name in double quotes");
		return formula;
	}
	for (size_t i = 0; i < term->count; i++)
		formula_add(&formula, to_formula(tokens, &term->operands[i]));
	return formula;
}

/* The text, with one space for each run of blanks. */
static char *on_one_line(const char *start, const char *end)
{
	char *const text = xcalloc(end - start + 1, 1);
	size_t length = 0;

	for (const char *at = start; at < end; at++)
		if (!strchr(" \t\n", *at))
			text[length++] = *at;
		else if (length && text[length - 1] != ' ')
			text[length++] = ' ';
	return text;
}

static void add_named(struct formula *all, const struct syntax *term)
{
	if (term->operation == FEATURE)
		formula_add(all, formula_feature(term->feature));
	for (size_t i = 0; i < term->count; i++)
		add_named(all, &term->operands[i]);
}

void expression_add_constraint(struct tokens *tokens, unsigned qualifiers)
{
	const struct tokens first = *tokens;
	struct syntax term = parse(tokens, 0, 0);
	struct formula formula, all_on = { .kind = FORMULA_AND };
	char *text;

	if (!tokens->err) {
		formula = to_formula(tokens, &term);
		text = on_one_line(first.start, tokens->previous_end);
		if (qualifiers & CONSTRAINT_NEGATED) {
			char *const negated = xasprintf("!(%s)", text);

			free(text);
			text = negated;
			formula = formula_not(formula);
		}
		if (qualifiers & CONSTRAINT_IF_ALL_ON) {
			add_named(&all_on, &term);
			formula = formula_implies(all_on, formula);
		}
		builder_add_constraint(tokens->builder, formula, text, first.line);
	}
	term_clear(&term);
}

void expression_add_values(struct tokens *tokens, size_t option, double least, double most)
{
	struct variables variables = { .features = { option }, .values = { least }, .count = 1 };
	double *const value = &variables.values[0];
	struct syntax step;

	tokens->stepped = option;
	step = parse(tokens, 0, 0);
	collect(tokens, &step, &variables);
	if (variables.count > 1)
		tokens_fail(tokens, "the step function names another option; use only its own");
	while (!tokens->err && *value <= most) {
		const double next = nearbyint(evaluate(tokens, &step, &variables) * STEP_DECIMALS) /
				    STEP_DECIMALS;

		if (builder_add_value(tokens->builder, option, NULL, *value, tokens->line))
			tokens_stop(tokens, -EBADMSG);
		if (*value == most)
			break;
		if (!(next > *value))
			tokens_fail(tokens, "the step function leads from %g to %g; make it grow",
				    *value, next);
		*value = next;
	}
	term_clear(&step);
}
