/* SPL Conqueror's current format, <vm>. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "user/base/memory.h"
#include "user/formats/spelling.h"
#include "user/formats/xml.h"
#include "user/variability/model/conqueror.h"
#include "user/variability/model/expression.h"
#include "user/variability/model/formula.h"

#define MAX_LISTED 4000000

static int read_number(const struct builder *builder, const char *text, size_t line, double *number)
{
	*number = spelling_real(text);
	return isfinite(*number)
		       ? 0
		       : fail_at(&builder->lines, line,
				 "'%.40s' is not a number; a numeric option needs <values>, "
				 "or <minValue>, <maxValue> and <stepFunction>",
				 text);
}

static int read_values(struct builder *builder, const struct xml *element, size_t option)
{
	const struct xml *const list = xml_child(element, "values");
	const struct xml *const step = xml_child(element, "stepFunction");
	double least, most, value;
	struct tokens tokens;
	char *rest = *list->text ? list->text : NULL;
	const char *item;

	while ((item = spelling_next_item(&rest, ";")))
		if (read_number(builder, item, list->line, &value) ||
		    builder_add_value(builder, option, NULL, value, list->line))
			return -EBADMSG;
	if (builder->model->features[option].value_count)
		return 0;
	if (read_number(builder, xml_child(element, "minValue")->text, element->line, &least) ||
	    read_number(builder, xml_child(element, "maxValue")->text, element->line, &most))
		return -EBADMSG;
	if (least > most || !*step->text)
		return fail_at(&builder->lines, element->line,
			       "the option has no values; give it a <stepFunction>, and a "
			       "<minValue> up to its <maxValue>");
	tokens = conqueror_start_formula(builder, step->text, step->line);
	expression_add_values(&tokens, option, least, most);
	return conqueror_end_formula(&tokens);
}

static char *output_of(const struct xml *element)
{
	const char *const output = xml_child(element, "outputString")->text;

	if (!*output || !strcasecmp(output, "noOutput"))
		return xstrdup(output);
	return xasprintf("%s%s%s", xml_child(element, "prefix")->text, output,
			 xml_child(element, "postfix")->text);
}

static int read_vm_options(struct conqueror *reader, const struct xml *section, bool numeric)
{
	FOR_EACH_CHILD(element, section) {
		char *const output = output_of(element);
		const int err =
			conqueror_add_option(reader, element, xml_child(element, "name")->text,
					     xml_child(element, "optional")->text, output);

		free(output);
		if (err || (numeric && read_values(reader->builder, element, reader->count - 1)))
			return -EBADMSG;
		while (reader->count < reader->builder->model->feature_count)
			APPEND(reader->options, reader->count)->element = NULL;
	}
	return 0;
}

/* Reads "a | b": the feature excludes each of them, or requires one. */
static int read_vm_list(struct conqueror *reader, size_t feature, const struct xml *list,
			bool excludes)
{
	struct formula any = { .kind = FORMULA_OR };
	char *const copy = xstrdup(list->text), *rest = copy;
	const char *name;
	size_t other;
	int err = 0;

	while (!err && (name = spelling_next_item(&rest, "|"))) {
		err = builder_find(reader->builder, name, list->line, &other);
		if (!err && reader->listed++ == MAX_LISTED)
			err = fail_at(&reader->builder->lines, list->line,
				      "more than the limit of %d implied and excluded options; "
				      "use fewer",
				      MAX_LISTED);
		if (excludes)
			conqueror_relate(reader, feature, EXCLUDES, other);
		else
			formula_add(&any, formula_feature(other));
	}
	if (any.count)
		conqueror_add_requirement(reader->builder, feature, any, list->text, list->line);
	free(copy);
	return err;
}

static int link_vm_option(struct conqueror *reader, size_t feature)
{
	const struct xml *const element = reader->options[feature].element;
	const struct xml *const parent = xml_child(element, "parent");
	size_t above = feature_model_find(reader->builder->model, parent->text);

	/* The root need not be listed. */
	if (above == NO_FEATURE && *parent->text && strcasecmp(parent->text, "root") != 0)
		return builder_find(reader->builder, parent->text, parent->line, &above);
	if (above != NO_FEATURE)
		conqueror_adopt(reader, feature, above);
	FOR_EACH_CHILD(lists, element) {
		const bool excludes = xml_is(lists, "excludedOptions");

		if (!excludes && !xml_is(lists, "impliedOptions"))
			continue;
		if (read_vm_list(reader, feature, lists, excludes))
			return -EBADMSG;
		FOR_EACH_CHILD(list, lists)
			if (read_vm_list(reader, feature, list, excludes))
				return -EBADMSG;
	}
	return 0;
}

static bool holds_constraints(const struct xml *section)
{
	return xml_is(section, "booleanConstraints") || xml_is(section, "nonBooleanConstraints") ||
	       xml_is(section, "mixedConstraints");
}

int conqueror_read_vm(struct conqueror *reader, const struct xml *root)
{
	int err = 0;

	FOR_EACH_CHILD(section, root) {
		const bool numeric = xml_is(section, "numericOptions");

		if (numeric || xml_is(section, "binaryOptions"))
			err = read_vm_options(reader, section, numeric);
		else if (section->count && !holds_constraints(section))
			err = fail_at(&reader->builder->lines, section->line,
				      "<%.40s> is no part of a <vm>; correct or remove it",
				      section->name);
		if (err)
			return err;
	}
	for (size_t i = 0; !err && i < reader->count; i++)
		if (reader->options[i].element)
			err = link_vm_option(reader, i);
	if (!err)
		err = conqueror_add_structure(reader);
	FOR_EACH_CHILD(section, root)
		if (!err && holds_constraints(section))
			err = conqueror_read_constraints(reader->builder, section);
	return err;
}
