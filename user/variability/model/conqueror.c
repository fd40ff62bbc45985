#include "user/variability/model/conqueror.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "user/base/memory.h"
#include "user/formats/spelling.h"
#include "user/variability/model/expression.h"
#include "user/variability/model/formula.h"

struct tokens conqueror_start_formula(struct builder *builder, char *text, size_t line)
{
	for (char *at = text; *at; at++)
		if (*at == '\n')
			*at = ' ';
	return tokens_start(builder, DIALECT_CONQUEROR, text, line);
}

int conqueror_end_formula(struct tokens *tokens)
{
	if (tokens->kind != TOKEN_END)
		tokens_expected(tokens, "one of & | => + - * /, or a comparison");
	return tokens->err;
}

int conqueror_add_option(struct conqueror *reader, const struct xml *element, const char *name,
			 const char *optional, const char *output)
{
	const int is_optional = *optional ? spelling_yes_no(optional) : 0;
	struct feature *feature;

	if (is_optional < 0)
		return fail_at(&reader->builder->lines, element->line,
			       "optional is '%.40s'; write True or False", optional);
	if (builder_add_feature(reader->builder, name, NO_FEATURE, element->line))
		return -EBADMSG;
	feature = &reader->builder->model->features[reader->count];
	feature->mandatory = !is_optional;
	if (*output)
		feature->text = xstrdup(strcasecmp(output, "noOutput") != 0 ? output : "");
	*APPEND(reader->options, reader->count) =
		(struct conqueror_option){ .element = element, .mandatory = !is_optional };
	return 0;
}

/* A parent that the program never hears of is abstract. */
void conqueror_adopt(struct conqueror *reader, size_t child, size_t parent)
{
	struct feature *const above = &reader->builder->model->features[parent];

	reader->builder->model->features[child].parent = parent;
	above->abstract = above->kind == FEATURE_SWITCH &&
			  ((above->text && !*above->text) || !strcmp(above->name, "root"));
}

void conqueror_relate(struct conqueror *reader, size_t feature, enum relation relation,
		      size_t other)
{
	struct conqueror_option *const option = &reader->options[feature];

	if (other != feature)
		*APPEND(option->related[relation], option->related_count[relation]) = other;
}

void conqueror_add_requirement(struct builder *builder, size_t feature, struct formula required,
			       const char *names, size_t line)
{
	builder_add_constraint(
		builder, formula_implies(formula_feature(feature), required),
		xasprintf("%.80s requires %s", builder->model->features[feature].name, names),
		line);
}

static void add_group(struct conqueror *reader, size_t first, enum relation relation)
{
	const struct feature *const features = reader->builder->model->features;
	struct conqueror_option *const options = reader->options;
	size_t *members = NULL, count = 0;

	if (!options[first].mandatory || options[first].group)
		return;
	*APPEND(members, count) = first;
	for (size_t i = 0; i < options[first].related_count[relation]; i++) {
		const size_t other = options[first].related[relation][i];

		if (options[other].mandatory && features[other].parent == features[first].parent &&
		    options[other].group != first + 1) {
			options[other].group = options[first].group = first + 1;
			*APPEND(members, count) = other;
		}
	}
	if (count > 1)
		builder_add_group(reader->builder, members, count, 1,
				  relation == EXCLUDES ? 1 : count, features[first].line);
	free(members);
}

static void add_exclusions(struct conqueror *reader, size_t feature)
{
	const struct feature *const features = reader->builder->model->features;
	const struct conqueror_option *const option = &reader->options[feature];

	for (size_t i = 0; i < option->related_count[EXCLUDES]; i++) {
		const size_t other = option->related[EXCLUDES][i];

		if (features[feature].alternative && option->group == reader->options[other].group)
			continue;
		builder_add_constraint(reader->builder,
				       formula_implies(formula_feature(feature),
						       formula_not(formula_feature(other))),
				       xasprintf("%.80s excludes %.80s", features[feature].name,
						 features[other].name),
				       features[feature].line);
	}
}

int conqueror_add_structure(struct conqueror *reader)
{
	for (size_t i = 0; i < reader->count; i++) {
		add_group(reader, i, OR_GROUP);
		add_group(reader, i, EXCLUDES);
	}
	for (size_t i = 0; i < reader->count; i++)
		add_exclusions(reader, i);
	return builder_add_tree(reader->builder);
}

int conqueror_read_constraints(struct builder *builder, const struct xml *section)
{
	FOR_EACH_CHILD(constraint, section) {
		struct tokens tokens =
			conqueror_start_formula(builder, constraint->text, constraint->line);
		unsigned qualifiers = 0;

		if (xml_is(section, "nonBooleanConstraints") ||
		    !strcasecmp(xml_attribute(constraint, "req"), "all"))
			qualifiers |= CONSTRAINT_IF_ALL_ON;
		if (!strcasecmp(xml_attribute(constraint, "exprKind"), "neg"))
			qualifiers |= CONSTRAINT_NEGATED;
		expression_add_constraint(&tokens, qualifiers);
		if (conqueror_end_formula(&tokens))
			return tokens.err;
	}
	return 0;
}

int conqueror_read(struct builder *builder)
{
	struct conqueror reader = { .builder = builder, .ids = xcalloc(1, sizeof(*reader.ids)) };
	struct xml root;
	int err = xml_read(&builder->lines, &root);

	if (!err && xml_is(&root, "vm"))
		err = conqueror_read_vm(&reader, &root);
	else if (!err && xml_is(&root, "plm"))
		err = conqueror_read_plm(&reader, &root);
	else if (!err)
		err = fail_at(&builder->lines, root.line,
			      "<%.40s> is not a model of SPL Conqueror; name a file with <vm> or "
			      "<plm>, or export the model as UVL",
			      root.name);
	for (size_t i = 0; i < reader.count; i++)
		for (size_t relation = 0; relation < RELATION_COUNT; relation++)
			free(reader.options[i].related[relation]);
	free(reader.options);
	feature_model_free(reader.ids);
	xml_clear(&root);
	return err;
}
