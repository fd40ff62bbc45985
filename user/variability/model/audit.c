#include "user/variability/model/audit.h"

#include <math.h>
#include <stdlib.h>

#include "user/base/error.h"
#include "user/base/memory.h"

#define CAUSES_SHOWN 10

/* One way to break the model. Each constraint is one, and then each feature's list of values. */
struct cause {
	size_t rows, first_line;
};

struct walk {
	const struct feature_model *model;
	const struct table_file *file;
	const double **columns; /* For each feature, its cells or NULL. */
	double *cells;
	bool *selected;
	struct cause *causes;
	size_t broken;
};

static int find_columns(struct walk *walk, struct error *error)
{
	const struct ct_table *const table = table_file_table(walk->file);
	const char *const name = table_file_name(walk->file);
	size_t found = 0;

	for (size_t i = 0; i < ct_table_columns(table); i++) {
		const char *const column = ct_table_name(table, i);
		const size_t feature = feature_model_find(walk->model, column);

		if (feature == NO_FEATURE)
			continue;
		if (ct_table_kind(table, i) != CT_KIND_NUMERIC)
			return fail(
				error, -EINVAL,
				"%s: the column of the feature '%s' holds text; write Y and N, 1 "
				"and 0, true and false, or an option's numbers",
				name, column);
		if (walk->columns[feature])
			return fail(error, -EINVAL,
				    "%s: '%s' is a second column for '%s'; remove one", name,
				    column, walk->model->features[feature].name);
		walk->columns[feature] = ct_table_cells(table, i);
		found++;
	}
	return found ? 0
		     : fail(error, -EINVAL,
			    "%s: no column is named like a feature of %s; check that the two "
			    "belong together",
			    name, walk->model->name);
}

/* Leaves the row's configuration in walk->selected. */
static void judge(struct walk *walk, size_t row)
{
	const struct feature_model *const model = walk->model;
	const struct constraint *broken;
	struct cause *cause;
	bool complete = true;
	size_t stray;

	for (size_t i = 0; i < model->feature_count; i++) {
		walk->cells[i] = walk->columns[i] ? walk->columns[i][row] : NAN;
		complete &= !walk->columns[i] || !isnan(walk->cells[i]);
	}
	stray = configuration_from_cells(model, walk->cells, walk->selected);
	broken = complete && stray == NO_FEATURE ? configuration_broken(model, walk->selected)
						 : NULL;
	if (!broken && stray == NO_FEATURE)
		return;
	cause = &walk->causes[broken ? (size_t)(broken - model->constraints)
				     : model->constraint_count + stray];
	if (!cause->rows++)
		cause->first_line = table_file_line(walk->file, row);
	walk->broken++;
}

static void report(const struct walk *walk, size_t rows, struct error *error)
{
	const struct feature_model *const model = walk->model;
	const size_t constraints = model->constraint_count;
	size_t shown = 0, rest = walk->broken;

	note(error, "%s: %zu of %zu rows break %s, and are used all the same:",
	     table_file_name(walk->file), walk->broken, rows, model->name);
	for (size_t i = 0; i < constraints + model->feature_count && shown < CAUSES_SHOWN; i++) {
		const struct cause *const cause = &walk->causes[i];

		if (!cause->rows)
			continue;
		if (i < constraints)
			note(error, "  %zu, first on line %zu: %s (%s:%zu)", cause->rows,
			     cause->first_line, model->constraints[i].text, model->name,
			     model->constraints[i].line);
		else
			note(error, "  %zu, first on line %zu: not a value of %s", cause->rows,
			     cause->first_line, model->features[i - constraints].name);
		rest -= cause->rows;
		shown++;
	}
	if (rest)
		note(error, "  %zu in other ways", rest);
}

int audit_take(const struct feature_model *model, const struct table_file *file, size_t target,
	       struct audit *audit, struct error *error)
{
	const struct ct_table *const table = table_file_table(file);
	const size_t count = model->feature_count;
	struct walk walk = {
		.model = model,
		.file = file,
		.columns = xcalloc(count, sizeof(*walk.columns)),
		.cells = xcalloc(count, sizeof(*walk.cells)),
		.selected = xcalloc(count, sizeof(*walk.selected)),
		.causes = xcalloc(model->constraint_count + count, sizeof(*walk.causes)),
	};
	const int err = find_columns(&walk, error);

	*audit = (struct audit){ .selecting = xcalloc(count, sizeof(*audit->selecting)) };
	for (size_t row = 0; !err && row < ct_table_rows(table); row++) {
		if (target != CT_NOT_FOUND && isnan(ct_table_cells(table, target)[row]))
			continue;
		judge(&walk, row);
		audit->rows++;
		for (size_t i = 0; i < count; i++)
			audit->selecting[i] += walk.selected[i];
	}
	if (walk.broken)
		report(&walk, audit->rows, error);
	free(walk.causes);
	free(walk.selected);
	free(walk.cells);
	free(walk.columns);
	return err;
}
