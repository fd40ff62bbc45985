/* DIMACS CNF, with the comments "c NUMBER NAME" by which FeatureIDE and others name variables. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "user/base/memory.h"
#include "user/base/text.h"
#include "user/formats/value_spelling.h"
#include "user/variability/model/builder.h"

#define BLANKS " \t"
#define MAX_LITERALS 4000000
#define LITERALS_IN_TEXT 12

struct label {
	char *name;
	size_t line;
};

struct dimacs {
	struct builder *builder;
	struct label *labels; /* By variable. */
	size_t header_line, variables, clauses, literals;
	struct formula clause; /* The one that has not ended yet. */
	size_t clause_line;
};

static bool starts_with_word(const char *line, char letter)
{
	return tolower((unsigned char)*line) == letter && strchr(BLANKS "\n", line[1]);
}

bool dimacs_detect(const char *text)
{
	text += strspn(text, BLANKS "\n");
	return starts_with_word(text, 'c') || starts_with_word(text, 'p') ||
	       strstr(text, "\np cnf ");
}

/* A $ after the number marks a variable that a tool has added. */
static int read_comment(struct dimacs *dimacs, char *text, size_t line)
{
	char *rest;
	const size_t variable = strtoul(text, &rest, 10);
	char *name;

	rest += *rest == '$';
	if (!variable || variable > MAX_FEATURES || !isblank((unsigned char)*rest))
		return 0;
	name = spelling_next_item(&rest, "");
	if (!name)
		return 0;
	if (dimacs->labels[variable].name)
		return fail_at(&dimacs->builder->lines, line,
			       "line %zu has named variable %zu already; remove or reword one "
			       "comment",
			       dimacs->labels[variable].line, variable);
	dimacs->labels[variable] = (struct label){ name, line };
	return 0;
}

static bool next_count(char **rest, size_t *count)
{
	const char *const word = spelling_next_item(rest, BLANKS);

	*count = word ? strtoul(word, NULL, 10) : 0;
	return word && !word[strspn(word, "0123456789")];
}

static int read_header(struct dimacs *dimacs, char *rest, size_t line)
{
	const struct lines *const lines = &dimacs->builder->lines;
	const char *const format = spelling_next_item(&rest, BLANKS);

	if (dimacs->header_line || !format || strcasecmp(format, "cnf") != 0 ||
	    !next_count(&rest, &dimacs->variables) || !next_count(&rest, &dimacs->clauses) ||
	    spelling_next_item(&rest, BLANKS))
		return fail_at(lines, line, "expected one line 'p cnf VARIABLES CLAUSES'");
	if (dimacs->variables > MAX_FEATURES)
		return fail_at(lines, line, "more than the limit of %d features; leave some out",
			       MAX_FEATURES);
	dimacs->header_line = line;
	return 0;
}

static int read_literals(struct dimacs *dimacs, char *rest, size_t line)
{
	const struct lines *const lines = &dimacs->builder->lines;
	const char *word;

	if (!dimacs->header_line)
		return fail_at(lines, line,
			       "expected 'p cnf VARIABLES CLAUSES' before the clauses");
	while ((word = spelling_next_item(&rest, BLANKS))) {
		char *end;
		const long literal = strtol(word, &end, 10), most = (long)dimacs->variables;

		if (*end || literal > most || literal < -most)
			return fail_at(lines, line,
				       "'%.40s' is not a variable; use 1 to %ld, or their "
				       "negatives",
				       word, most);
		if (dimacs->literals++ == MAX_LITERALS)
			return fail_at(lines, line,
				       "more than the limit of %d literals; simplify it",
				       MAX_LITERALS);
		if (!dimacs->clause.count)
			dimacs->clause_line = line;
		if (literal) {
			const struct formula feature = formula_feature(labs(literal) - 1);

			formula_add(&dimacs->clause, literal > 0 ? feature : formula_not(feature));
		} else {
			builder_add_constraint(dimacs->builder, dimacs->clause, NULL,
					       dimacs->clause_line);
			dimacs->clause = (struct formula){ .kind = FORMULA_OR };
		}
	}
	return 0;
}

/* SATLIB ends its files with a line of %. */
static int read_lines(struct dimacs *dimacs, char *rest)
{
	char *text;
	int err = 0;

	for (size_t line = 1; !err && (text = strsep(&rest, "\n")); line++) {
		text += strspn(text, BLANKS);
		if (*text == '%')
			break;
		if (tolower((unsigned char)*text) == 'c')
			err = read_comment(dimacs, text + 1, line);
		else if (starts_with_word(text, 'p'))
			err = read_header(dimacs, text + 1, line);
		else if (*text)
			err = read_literals(dimacs, text, line);
	}
	return err;
}

static int check_whole(const struct dimacs *dimacs)
{
	const struct lines *const lines = &dimacs->builder->lines;
	const size_t found = dimacs->builder->model->constraint_count;

	if (!dimacs->header_line)
		return fail_at(lines, 1, "there are only comments; add 'p cnf VARIABLES CLAUSES'");
	if (dimacs->clause.count)
		return fail_at(lines, dimacs->clause_line,
			       "the last clause does not end with 0; check that the file is whole");
	if (found != dimacs->clauses)
		return fail_at(lines, dimacs->header_line,
			       "%zu clauses are announced, but %zu follow; correct the number, or "
			       "check that the file is whole",
			       dimacs->clauses, found);
	return 0;
}

static bool has_type(const char *name)
{
	static const char *const types[] = { "bool", "choice_bool", "hidden_bool", "nonbool",
					     "tristate" };
	const char *type = name + strcspn(name, BLANKS);

	type += strspn(type, BLANKS);
	for (size_t i = 0; i < COUNT_OF(types); i++)
		if (text_starts(type, types[i]) && strchr(BLANKS, type[strlen(types[i])]))
			return true;
	return false;
}

/* Kmax follows a Kconfig symbol with its type and its default: CONFIG_HZ nonbool 250. Other tools
 * allow blanks in a name, so it is the file as a whole that tells which is meant. */
static void cut_off_types(const struct dimacs *dimacs)
{
	struct label *const labels = dimacs->labels;
	size_t named = 0, typed = 0;

	for (size_t variable = 1; variable <= dimacs->variables; variable++) {
		named += labels[variable].name != NULL;
		typed += labels[variable].name && has_type(labels[variable].name);
	}
	for (size_t variable = 1; 2 * typed > named && variable <= dimacs->variables; variable++)
		if (labels[variable].name)
			labels[variable].name[strcspn(labels[variable].name, BLANKS)] = '\0';
}

static int add_features(const struct dimacs *dimacs)
{
	int err = 0;

	cut_off_types(dimacs);
	for (size_t variable = 1; !err && variable <= dimacs->variables; variable++) {
		const struct label *const label = &dimacs->labels[variable];
		char *const name = label->name ? xstrdup(label->name) : xasprintf("x%zu", variable);

		err = builder_add_feature(dimacs->builder, name, NO_FEATURE,
					  label->name ? label->line : dimacs->header_line);
		free(name);
	}
	return err;
}

static char *clause_text(const struct feature_model *model, const struct formula *clause)
{
	char *text;
	size_t size;
	FILE *const stream = xmemstream(&text, &size);

	for (size_t i = 0; i < clause->count && i < LITERALS_IN_TEXT; i++) {
		const struct formula *const literal = &clause->operands[i];
		const bool negative = literal->kind == FORMULA_NOT;

		fprintf(stream, "%s%s%.80s", i ? " | " : "", negative ? "!" : "",
			model->features[(negative ? literal->operands : literal)->feature].name);
	}
	if (!clause->count || clause->count > LITERALS_IN_TEXT)
		fputs(clause->count ? " | ..." : "an empty clause", stream);
	fclose(stream);
	return text;
}

int dimacs_read(struct builder *builder, char *text)
{
	struct feature_model *const model = builder->model;
	struct dimacs dimacs = { .builder = builder,
				 .labels = xcalloc(MAX_FEATURES + 1, sizeof(*dimacs.labels)),
				 .clause.kind = FORMULA_OR };
	int err = read_lines(&dimacs, text);

	if (!err)
		err = check_whole(&dimacs);
	if (!err)
		err = add_features(&dimacs);
	for (size_t i = 0; !err && i < model->constraint_count; i++)
		model->constraints[i].text = clause_text(model, &model->constraints[i].formula);
	formula_clear(&dimacs.clause);
	free(dimacs.labels);
	return err;
}
