/* SPL Conqueror's older format, <plm>. */
#include <string.h>

#include "user/formats/xml.h"
#include "user/variability/model/conqueror.h"
#include "user/variability/model/formula.h"

static int find_id(const struct conqueror *reader, const struct xml *reference, size_t *feature)
{
	const char *const id = xml_child(reference, "id")->text;

	*feature = strchr(id, '=') ? NO_FEATURE : feature_model_find(reader->ids, id);
	return *feature != NO_FEATURE ? 0
				      : fail_at(&reader->builder->lines, reference->line,
						"no element has the id '%.40s'; correct it", id);
}

static int read_plm_constraint(struct conqueror *reader, size_t feature, const struct xml *list)
{
	const char *const type = xml_attribute(list, "type");
	struct builder *const builder = reader->builder;
	size_t other;

	FOR_EACH_CHILD(reference, list) {
		if (find_id(reader, reference, &other))
			return -EBADMSG;
		if (!strcasecmp(type, "requires"))
			conqueror_add_requirement(builder, feature, formula_feature(other),
						  builder->model->features[other].name,
						  reference->line);
		else if (!strcasecmp(type, "alternative") || !strcasecmp(type, "excludes"))
			conqueror_relate(reader, feature, EXCLUDES, other);
		else if (!strcasecmp(type, "commulative"))
			conqueror_relate(reader, feature, OR_GROUP, other);
		else
			return fail_at(&builder->lines, list->line,
				       "the type '%.40s' is unknown; use alternative, commulative, "
				       "requires or excludes",
				       type);
	}
	return 0;
}

static int link_plm_element(struct conqueror *reader, size_t feature)
{
	const struct xml *const element = reader->options[feature].element;
	const struct xml *const parent = xml_child(element, "parentElement");
	const struct xml *const constraints = xml_child(element, "constraints");
	size_t above;

	if (parent->count || *parent->text) {
		if (find_id(reader, parent, &above))
			return -EBADMSG;
		conqueror_adopt(reader, feature, above);
	}
	FOR_EACH_CHILD(list, constraints)
		if (read_plm_constraint(reader, feature, list))
			return -EBADMSG;
	return 0;
}

int conqueror_read_plm(struct conqueror *reader, const struct xml *root)
{
	int err = 0;

	FOR_EACH_CHILD(element, root) {
		const char *const id = xml_attribute(element, "id");

		if (!xml_is(element, "element"))
			continue;
		if (conqueror_add_option(reader, element, xml_attribute(element, "name"),
					 xml_attribute(element, "optional"),
					 xml_child(element, "generationParameter")->text))
			return -EBADMSG;
		if (!*id || feature_model_index(reader->ids, id, reader->count - 1) != NO_FEATURE)
			return fail_at(&reader->builder->lines, element->line,
				       "the id '%.40s' is empty or taken; give each element its "
				       "own",
				       id);
	}
	for (size_t i = 0; !err && i < reader->count; i++)
		err = link_plm_element(reader, i);
	if (!err)
		err = conqueror_add_structure(reader);
	return err ? err
		   : conqueror_read_constraints(reader->builder,
						xml_child(root, "furtherConstraints"));
}
