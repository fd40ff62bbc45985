#include "user/variability/model/audit.h"

#include <math.h>
#include <stdlib.h>

#include "user/base/memory.h"

#define CAUSES_SHOWN 10

/* One way to break the model. Each constraint is one, and then each feature's list of values. */
struct cause {
	size_t rows, first_line;
};

struct audit_pass {
	const struct feature_model *model;
	const struct table_file *file;
	const double **columns; /* For each feature, its cells or NULL. */
	double *cells;
	bool *selected;
	struct cause *causes;
	size_t broken;
};

static int find_columns(struct audit_pass *pass, struct error *error)
{
	const struct ct_table *const table = table_file_table(pass->file);
	const char *const name = table_file_name(pass->file);
	size_t found = 0;

	for (size_t i = 0; i < ct_table_columns(table); i++) {
		const char *const column = ct_table_name(table, i);
		const size_t feature = feature_model_find(pass->model, column);

		if (feature == NO_FEATURE)
			continue;
		if (ct_table_kind(table, i) != CT_KIND_NUMERIC)
			return fail(error, -EINVAL,
				    "%s: the column of the feature '%s' holds text; write Y and "
				    "N, 1 and 0, true and false, or an option's numbers",
				    name, column);
		if (pass->columns[feature])
			return fail(error, -EINVAL,
				    "%s: '%s' is a second column for '%s'; remove one", name,
				    column, pass->model->features[feature].name);
		pass->columns[feature] = ct_table_cells(table, i);
		found++;
	}
	return found ? 0
		     : fail(error, -EINVAL,
			    "%s: no column is named like a feature of %s; check that the two "
			    "belong together",
			    name, pass->model->name);
}

/* Leaves the row's configuration in pass->selected. */
static void check_row(struct audit_pass *pass, size_t row)
{
	const struct feature_model *const model = pass->model;
	const struct constraint *broken;
	struct cause *cause;
	bool complete = true;
	size_t stray;

	for (size_t i = 0; i < model->feature_count; i++) {
		pass->cells[i] = pass->columns[i] ? pass->columns[i][row] : NAN;
		complete &= !pass->columns[i] || !isnan(pass->cells[i]);
	}
	stray = configuration_from_cells(model, pass->cells, pass->selected);
	broken = complete && stray == NO_FEATURE ? configuration_broken(model, pass->selected)
						 : NULL;
	if (!broken && stray == NO_FEATURE)
		return;
	cause = &pass->causes[broken ? (size_t)(broken - model->constraints)
				     : model->constraint_count + stray];
	if (!cause->rows++)
		cause->first_line = table_file_line(pass->file, row);
	pass->broken++;
}

static void note_broken(const struct audit_pass *pass, size_t rows, struct error *error)
{
	const struct feature_model *const model = pass->model;
	const size_t constraints = model->constraint_count;
	size_t shown = 0, rest = pass->broken;

	note(error, "%s: %zu of %zu rows break %s, and are used all the same:",
	     table_file_name(pass->file), pass->broken, rows, model->name);
	for (size_t i = 0; i < constraints + model->feature_count && shown < CAUSES_SHOWN; i++) {
		const struct cause *const cause = &pass->causes[i];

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
	struct audit_pass pass = {
		.model = model,
		.file = file,
		.columns = xcalloc(count, sizeof(*pass.columns)),
		.cells = xcalloc(count, sizeof(*pass.cells)),
		.selected = xcalloc(count, sizeof(*pass.selected)),
		.causes = xcalloc(model->constraint_count + count, sizeof(*pass.causes)),
	};
	const int err = find_columns(&pass, error);

	*audit = (struct audit){ .selecting = xcalloc(count, sizeof(*audit->selecting)) };
	for (size_t row = 0; !err && row < ct_table_rows(table); row++) {
		if (target != CT_NOT_FOUND && isnan(ct_table_cells(table, target)[row]))
			continue;
		check_row(&pass, row);
		audit->rows++;
		for (size_t i = 0; i < count; i++)
			audit->selecting[i] += pass.selected[i];
	}
	if (pass.broken)
		note_broken(&pass, audit->rows, error);
	free(pass.causes);
	free(pass.selected);
	free(pass.cells);
	free(pass.columns);
	return err;
}
