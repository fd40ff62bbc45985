/* Configurations as lists of features and as rows of a table. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "user/base/memory.h"
#include "user/variability/model/builder.h"

/* A configuration of which only a part was spelt out. */
struct partial {
	const struct feature_model *model;
	const bool *settled; /* These features stay as they are. */
	bool *selected;
};

const struct constraint *configuration_broken(const struct feature_model *model,
					      const bool *selected)
{
	for (size_t i = 0; i < model->constraint_count; i++)
		if (!formula_holds(&model->constraints[i].formula, selected))
			return &model->constraints[i];
	return NULL;
}

bool configurations_differ(const struct feature_model *model, const bool *a, const bool *b)
{
	for (size_t i = 0; i < model->feature_count; i++)
		if (!model->features[i].abstract && a[i] != b[i])
			return true;
	return false;
}

static void follow_tree(const struct partial *partial)
{
	const struct feature *const features = partial->model->features;
	bool *const selected = partial->selected;

	for (size_t i = 0; i < partial->model->feature_count; i++)
		for (size_t above = features[i].parent;
		     selected[i] && above != NO_FEATURE && !partial->settled[above];
		     above = features[above].parent)
			selected[above] = true;
	for (size_t i = 0; i < partial->model->feature_count; i++) {
		size_t above = i;

		while (above != NO_FEATURE && !selected[above] && features[above].mandatory &&
		       !partial->settled[above])
			above = features[above].parent;
		selected[i] = above == NO_FEATURE || selected[above];
	}
}

/* Selects an abstract feature of part, if that makes the whole formula hold. */
static bool mend(const struct partial *partial, const struct formula *whole,
		 const struct formula *part)
{
	if (part->kind == FORMULA_FEATURE && partial->model->features[part->feature].abstract &&
	    !partial->settled[part->feature] && !partial->selected[part->feature]) {
		partial->selected[part->feature] = true;
		partial->selected[part->feature] = formula_holds(whole, partial->selected);
		return partial->selected[part->feature];
	}
	for (size_t i = 0; i < part->count; i++)
		if (mend(partial, whole, &part->operands[i]))
			return true;
	return false;
}

/* Nobody writes abstract features down, so they are selected where a constraint asks for them. */
static void complete(const struct partial *partial)
{
	bool mended = true;

	for (size_t round = 0; mended && round < MAX_NESTING; round++) {
		mended = false;
		follow_tree(partial);
		for (size_t i = 0; i < partial->model->constraint_count; i++) {
			const struct formula *const formula =
				&partial->model->constraints[i].formula;

			if (!formula_holds(formula, partial->selected))
				mended |= mend(partial, formula, formula);
		}
	}
}

int configuration_parse(const struct feature_model *model, const char *where, const char *list,
			bool *selected, struct error *error)
{
	bool *const settled = xcalloc(model->feature_count, sizeof(*settled));
	char *const copy = xstrdup(list), *rest = copy;
	const char *name;
	size_t feature;
	int err = 0;

	memset(selected, 0, model->feature_count * sizeof(*selected));
	while (!err && (name = feature_model_next_name(model, &rest))) {
		err = feature_model_require(model, where, name, &feature, error);
		if (!err)
			selected[feature] = true;
	}
	if (!err)
		complete(&(struct partial){ model, settled, selected });
	free(copy);
	free(settled);
	return err;
}

char *configuration_text(const struct feature_model *model, const bool *selected)
{
	const struct feature *const features = model->features;
	bool *const implied = xcalloc(model->feature_count, sizeof(*implied));
	const char *separator = "";
	char *text;
	size_t size;
	FILE *const stream = xmemstream(&text, &size);

	for (size_t i = 0; i < model->feature_count; i++) {
		const size_t parent = features[i].parent;

		if (selected[i] && !features[i].mandatory && parent != NO_FEATURE)
			implied[parent] = features[parent].abstract || features[parent].value_count;
	}
	for (size_t i = 0; i < model->feature_count; i++) {
		if (!selected[i] || implied[i] || features[i].mandatory)
			continue;
		fprintf(stream, "%s%s", separator, features[i].name);
		separator = feature_model_name_goes_on(model, features[i].name) ? ",," : ",";
	}
	fclose(stream);
	free(implied);
	return text;
}

bool feature_has_column(const struct feature *feature)
{
	return feature->kind != FEATURE_VALUE && !feature->abstract;
}

double configuration_cell(const struct feature_model *model, const bool *selected, size_t feature)
{
	const struct feature *const option = &model->features[feature];

	for (size_t i = 1; i <= option->value_count; i++)
		if (selected[feature + i])
			return option[i].value;
	return option->kind == FEATURE_NUMERIC ? option->value : selected[feature];
}

/* Returns whether the cell is one that the feature can have. */
static bool settle(const struct feature *features, size_t feature, double cell, bool *selected)
{
	if (features[feature].kind != FEATURE_NUMERIC) {
		selected[feature] = cell == 1;
		return cell == 0 || cell == 1;
	}
	for (size_t i = feature + 1; i <= feature + features[feature].value_count; i++)
		if (features[i].value == cell)
			selected[feature] = selected[i] = true;
	return selected[feature] || cell == features[feature].value;
}

size_t configuration_from_cells(const struct feature_model *model, const double *cells,
				bool *selected)
{
	bool *const settled = xcalloc(model->feature_count, sizeof(*settled));
	size_t wrong = NO_FEATURE;

	memset(selected, 0, model->feature_count * sizeof(*selected));
	for (size_t i = 0; i < model->feature_count; i++) {
		settled[i] = !isnan(cells[i]);
		if (settled[i] && !settle(model->features, i, cells[i], selected) &&
		    wrong == NO_FEATURE)
			wrong = i;
	}
	complete(&(struct partial){ model, settled, selected });
	free(settled);
	return wrong;
}

int configuration_parse_valid(const struct feature_model *model, const char *where,
			      const char *list, bool *selected, struct error *error)
{
	const int err = configuration_parse(model, where, list, selected, error);
	const struct constraint *const broken = err ? NULL : configuration_broken(model, selected);

	if (broken)
		return fail(error, -EINVAL, "%s:%zu: the configuration breaks '%s'; change %s",
			    model->name, broken->line, broken->text, where);
	return err;
}
