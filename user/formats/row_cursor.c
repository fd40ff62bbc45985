#include "user/formats/row_cursor.h"

#include <math.h>
#include <string.h>

int row_cursor_open(const char *path, const char *const *text_columns,
		    const struct header_rules *rules, struct row_cursor *cursor,
		    struct error *error)
{
	*cursor = (struct row_cursor){ .error = error };
	cursor->err = table_file_read_known(path, text_columns, rules, &cursor->file, error);
	if (!cursor->err)
		cursor->table = table_file_table(cursor->file);
	return cursor->err;
}

ssize_t row_cursor_required_column(struct row_cursor *cursor, const char *name)
{
	size_t column = 0;

	if (!cursor->err)
		cursor->err = table_file_require(cursor->file, name, &column, cursor->error);
	return cursor->err ? -1 : (ssize_t)column;
}

static double cell_at(const struct row_cursor *cursor, ssize_t column)
{
	return cursor->err || column < 0 ? NAN : ct_table_cells(cursor->table, column)[cursor->row];
}

const char *row_cursor_text(const struct row_cursor *cursor, ssize_t column)
{
	return cursor->err || column < 0 ? NULL : ct_table_text(cursor->table, column, cursor->row);
}

/* One word makes a whole column text, so look for the word. */
static void refuse_text(struct row_cursor *cursor, ssize_t column)
{
	const size_t first = cursor->row, rows = ct_table_rows(cursor->table);

	while (cursor->row < rows) {
		const char *const text = row_cursor_text(cursor, column);

		if (text &&
		    (text[strspn(text, "0123456789+-.,eE")] || !strpbrk(text, "0123456789")))
			break;
		cursor->row++;
	}
	if (cursor->row == rows)
		cursor->row = first;
	row_cursor_fail(
		cursor,
		"'%s' in column %s is not a number; write one without a unit, such as 4, 0.05 "
		"or 5%%",
		row_cursor_text(cursor, column), ct_table_name(cursor->table, column));
}

const struct table_unit *row_cursor_unit(const struct row_cursor *cursor, ssize_t column)
{
	struct cell_units units;

	if (isnan(cell_at(cursor, column)))
		return NULL;
	units = table_file_units(cursor->file, column, cursor->row);
	return units.own ? units.own : units.header;
}

double row_cursor_number(struct row_cursor *cursor, ssize_t column)
{
	const struct table_unit *const unit = row_cursor_unit(cursor, column);

	if (!isnan(cell_at(cursor, column)) &&
	    ct_table_kind(cursor->table, column) != CT_KIND_NUMERIC)
		refuse_text(cursor, column);
	if (!unit || table_file_units(cursor->file, column, cursor->row).own == unit_find("%"))
		return cell_at(cursor, column);
	return cell_at(cursor, column) / unit->divisor;
}

void row_cursor_refuse_share(struct row_cursor *cursor, ssize_t column)
{
	const char *const name = ct_table_name(cursor->table, column);
	const double share = cell_at(cursor, column);

	row_cursor_fail(
		cursor,
		"%s is %g, which may mean %g%% or %g%%; write %g%% as %g%% or %g, or name the "
		"column '%s (%%)' or '%s (fraction)'",
		name, share, share, 100 * share, share, share, share / 100, name, name);
}

void row_cursor_require_cell(struct row_cursor *cursor, ssize_t column)
{
	if (!cursor->err && isnan(cell_at(cursor, column)))
		row_cursor_fail(cursor, "%s is missing; fill it in, or remove the row",
				ct_table_name(cursor->table, column));
}
