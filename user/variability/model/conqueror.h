/* What the readers of SPL Conqueror's feature models share: the current <vm> and the older <plm>.
 * Both list options with their parents, and both make a group of mandatory siblings that name each
 * other. */
#pragma once

#include "user/formats/xml.h"
#include "user/variability/model/builder.h"
#include "user/variability/model/tokens.h"

enum relation {
	EXCLUDES,
	OR_GROUP,
	RELATION_COUNT
};

struct conqueror_option {
	const struct xml *element; /* NULL for a value. */
	bool mandatory;            /* As the file says, which it also does of a group's members. */
	size_t *related[RELATION_COUNT], related_count[RELATION_COUNT];
	size_t group; /* 1 + the feature that began its group, or 0. */
};

struct conqueror {
	struct builder *builder;
	struct conqueror_option *options; /* One for each feature. */
	size_t count;
	size_t listed;             /* Names in the lists of a <vm>. */
	struct feature_model *ids; /* Only its index, from the ids of <plm> to features. */
};

struct tokens conqueror_start_formula(struct builder *builder, char *text, size_t line);
int conqueror_end_formula(struct tokens *tokens);

/* First come all the options, then what links them, then the structure, then the constraints. */
int conqueror_add_option(struct conqueror *reader, const struct xml *element, const char *name,
			 const char *optional, const char *output);
void conqueror_adopt(struct conqueror *reader, size_t child, size_t parent);
void conqueror_relate(struct conqueror *reader, size_t feature, enum relation relation,
		      size_t other);
void conqueror_add_requirement(struct builder *builder, size_t feature, struct formula required,
			       const char *names, size_t line);
int conqueror_add_structure(struct conqueror *reader);
int conqueror_read_constraints(struct builder *builder, const struct xml *section);

int conqueror_read_vm(struct conqueror *reader, const struct xml *root);
int conqueror_read_plm(struct conqueror *reader, const struct xml *root);
