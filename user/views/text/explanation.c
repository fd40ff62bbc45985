#include "user/views/text/explanation.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "user/base/memory.h"
#include "user/base/text.h"

#define BAR_WIDTH 20

/* Writes printable text in the way that its destination needs. */
typedef void writer(const char *text);

static void plain(const char *text)
{
	fputs(text, stdout);
}

/* Within a quoted label, Graphviz still reads backslashes and HTML entities. */
static void quoted(const char *text)
{
	for (; *text; text++) {
		if (*text == '"' || *text == '\\')
			putchar('\\');
		putchar(*text);
		if (*text == '&')
			plain("amp;");
	}
}

static void put_text(writer *put, const char *text)
{
	char *const printable = text_printable(text ? text : "");

	put(printable);
	free(printable);
}

static const char *text_at(const json_t *object, const char *key)
{
	return json_string_value(json_object_get(object, key));
}

static double number_at(const json_t *object, const char *key)
{
	return json_number_value(json_object_get(object, key));
}

static void put_levels(writer *put, const json_t *levels)
{
	const size_t count = json_array_size(levels);

	plain(count == 1 ? " = " : " in {");
	for (size_t i = 0; i < count; i++) {
		plain(i ? ", " : "");
		put_text(put, json_string_value(json_array_get(levels, i)));
	}
	plain(count == 1 ? "" : "}");
}

/* Thresholds get enough digits for a date in milliseconds. */
static void put_condition(writer *put, const json_t *condition)
{
	const json_t *const is = json_object_get(condition, "is");
	const json_t *const levels = json_object_get(condition, "levels");
	const json_t *const below = json_object_get(condition, "below");
	const json_t *const at_least = json_object_get(condition, "at_least");

	if (below && at_least)
		printf("%.13g <= ", json_number_value(at_least));
	put_text(put, text_at(condition, "input"));
	if (is)
		plain(json_is_true(is) ? " = yes" : " = no");
	else if (levels)
		put_levels(put, levels);
	else if (below)
		printf(" < %.13g", json_number_value(below));
	else
		printf(" >= %.13g", json_number_value(at_least));
	if (json_object_get(condition, "or_missing"))
		plain(" (or missing)");
}

static void put_formula(writer *put, const json_t *terms)
{
	for (size_t i = 0; i < json_array_size(terms); i++) {
		const json_t *const term = json_array_get(terms, i);
		const char *const name = text_at(term, "term");
		const double coefficient = number_at(term, "coefficient");

		if (i)
			printf(" %c %g", coefficient < 0 ? '-' : '+',
			       coefficient < 0 ? -coefficient : coefficient);
		else
			printf("%g", coefficient);
		if (!name || !strcmp(name, "(intercept)"))
			continue;
		plain(strstr(name, " = ") ? " * (" : " * ");
		put_text(put, name);
		plain(strstr(name, " = ") ? ")" : "");
	}
}

/* What a node or a rule predicts, and from how many rows. */
static void put_outcome(writer *put, const json_t *node)
{
	const json_t *const terms = json_object_get(node, "terms");
	const double rows = number_at(node, "rows");

	if (json_array_size(terms))
		put_formula(put, terms);
	else
		printf("%g", number_at(node, "value"));
	printf(" (%.0f row%s)", rows, rows == 1 ? "" : "s");
}

static void print_facts(const json_t *explanation)
{
	const char *name;
	json_t *fact;

	plain("A model of ");
	put_text(plain, text_at(explanation, "target"));
	plain(" by ");
	put_text(plain, text_at(explanation, "learner"));
	if (json_object_get(explanation, "rows"))
		printf(", from %.0f rows", number_at(explanation, "rows"));
	putchar('\n');
	json_object_foreach(json_object_get(explanation, "facts"), name, fact)
	{
		plain("  ");
		put_text(plain, name);
		plain(": ");
		if (json_is_number(fact))
			printf("%g", json_number_value(fact));
		else
			put_text(plain, json_string_value(fact));
		putchar('\n');
	}
}

static void print_share(const json_t *entry)
{
	const json_t *const pair = json_object_get(entry, "inputs");
	const double share = number_at(entry, "share");

	printf("%5.1f%%  ", 100 * share);
	for (int i = 0; i < BAR_WIDTH; i++)
		putchar(share * BAR_WIDTH >= i + 0.5 ? '#' : ' ');
	plain("  ");
	put_text(plain, text_at(entry, "input"));
	for (size_t i = 0; i < json_array_size(pair); i++) {
		plain(i ? " with " : "");
		put_text(plain, json_string_value(json_array_get(pair, i)));
	}
}

static void print_term(const json_t *term)
{
	printf("%12g  ", number_at(term, "coefficient"));
	put_text(plain, text_at(term, "term"));
}

void explanation_print_rule(const json_t *rule)
{
	const json_t *const premise = json_object_get(rule, "if");

	for (size_t i = 0; i < json_array_size(premise); i++) {
		plain(i ? " and " : "if ");
		put_condition(plain, json_array_get(premise, i));
	}
	plain(json_array_size(premise) ? " then " : "always ");
	put_outcome(plain, rule);
}

static void print_node(const json_t *node, int depth)
{
	plain("  ");
	for (int i = 1; i < depth; i++)
		plain("|  ");
	if (depth)
		put_condition(plain, json_object_get(node, "when"));
	plain(depth ? ": " : "all: ");
	put_outcome(plain, node);
	putchar('\n');
	if (json_object_get(node, "input")) {
		print_node(json_object_get(node, "left"), depth + 1);
		print_node(json_object_get(node, "right"), depth + 1);
	}
}

void explanation_print(const json_t *explanation)
{
	static const struct {
		const char *key, *heading;
		void (*print)(const json_t *entry);
	} sections[] = {
		{ "importance", "Importance: each input's share of what moves the predictions",
		  print_share },
		{ "interactions", "Interactions: the share that takes both inputs together",
		  print_share },
		{ "terms", "Coefficients", print_term },
		{ "rules", "Rules", explanation_print_rule },
	};

	print_facts(explanation);
	for (size_t i = 0; i < COUNT_OF(sections); i++) {
		const json_t *const entries = json_object_get(explanation, sections[i].key);

		if (entries)
			printf("\n%s\n%s", sections[i].heading,
			       json_array_size(entries) ? "" : "  none\n");
		for (size_t j = 0; j < json_array_size(entries); j++) {
			plain("  ");
			sections[i].print(json_array_get(entries, j));
			putchar('\n');
		}
	}
	if (json_object_get(explanation, "tree")) {
		plain("\nTree\n");
		print_node(json_object_get(explanation, "tree"), 0);
	}
}

/* Draws a node as number id, and all below it. Returns the next free number. */
static size_t draw_node(const json_t *node, size_t id)
{
	static const char *const sides[] = { "left", "right" };
	const bool split = json_object_get(node, "input");
	size_t next = id + 1;

	printf("\t%zu [label=\"", id);
	put_outcome(quoted, node);
	printf("\"%s];\n", split ? "" : ", style=filled");
	for (size_t i = 0; split && i < COUNT_OF(sides); i++) {
		const json_t *const child = json_object_get(node, sides[i]);

		printf("\t%zu -> %zu [label=\"", id, next);
		put_condition(quoted, json_object_get(child, "when"));
		plain("\"];\n");
		next = draw_node(child, next);
	}
	return next;
}

void explanation_print_dot(const json_t *explanation)
{
	plain("digraph tree {\n\trankdir=LR;\n\tlabelloc=t;\n\tlabel=\"");
	put_text(quoted, text_at(explanation, "target"));
	plain("\";\n\tnode [shape=box];\n");
	draw_node(json_object_get(explanation, "tree"), 0);
	plain("}\n");
}
