#include "user/formats/sheet.h"

#include <math.h>
#include <string.h>

int sheet_open(const char *path, const char *const *text_columns, struct sheet *sheet,
	       struct error *error)
{
	*sheet = (struct sheet){ .error = error };
	sheet->err = table_file_read(path, text_columns, &sheet->file, error);
	if (!sheet->err)
		sheet->table = table_file_table(sheet->file);
	return sheet->err;
}

int sheet_open_known(const char *path, const struct header_rules *rules, struct sheet *sheet,
		     struct error *error)
{
	*sheet = (struct sheet){ .error = error };
	sheet->err = table_file_read_known(path, rules, &sheet->file, sheet->error);
	if (!sheet->err)
		sheet->table = table_file_table(sheet->file);
	return sheet->err;
}

ssize_t sheet_required_column(struct sheet *sheet, const char *name)
{
	size_t column = 0;

	if (!sheet->err)
		sheet->err = table_file_require(sheet->file, name, &column, sheet->error);
	return sheet->err ? -1 : (ssize_t)column;
}

static double cell_at(const struct sheet *sheet, ssize_t column)
{
	return sheet->err || column < 0 ? NAN : ct_table_cells(sheet->table, column)[sheet->row];
}

const char *sheet_text(const struct sheet *sheet, ssize_t column)
{
	return sheet->err || column < 0 ? NULL : table_text(sheet->table, column, sheet->row);
}

/* One word makes a whole column text, so look for the word. */
static void refuse_text(struct sheet *sheet, ssize_t column)
{
	const size_t first = sheet->row, rows = ct_table_rows(sheet->table);

	while (sheet->row < rows) {
		const char *const text = sheet_text(sheet, column);

		if (text &&
		    (text[strspn(text, "0123456789+-.,eE")] || !strpbrk(text, "0123456789")))
			break;
		sheet->row++;
	}
	if (sheet->row == rows)
		sheet->row = first;
	sheet_fail(sheet,
		   "'%s' in column %s is not a number; write one without a unit, such as 4, 0.05 "
		   "or 5%%",
		   sheet_text(sheet, column), ct_table_name(sheet->table, column));
}

const struct table_unit *sheet_unit(const struct sheet *sheet, ssize_t column)
{
	struct cell_units units;

	if (isnan(cell_at(sheet, column)))
		return NULL;
	units = table_file_units(sheet->file, column, sheet->row);
	return units.own ? units.own : units.header;
}

double sheet_number(struct sheet *sheet, ssize_t column)
{
	const struct table_unit *const unit = sheet_unit(sheet, column);

	if (!isnan(cell_at(sheet, column)) &&
	    ct_table_kind(sheet->table, column) != CT_KIND_NUMERIC)
		refuse_text(sheet, column);
	if (!unit || table_file_units(sheet->file, column, sheet->row).own == unit_find("%"))
		return cell_at(sheet, column);
	return cell_at(sheet, column) / unit->divisor;
}

void sheet_refuse_share(struct sheet *sheet, ssize_t column)
{
	const char *const name = ct_table_name(sheet->table, column);
	const double share = cell_at(sheet, column);

	sheet_fail(sheet,
		   "%s is %g, which may mean %g%% or %g%%; write %g%% as %g%% or %g, or name the "
		   "column '%s (%%)' or '%s (fraction)'",
		   name, share, share, 100 * share, share, share, share / 100, name, name);
}

void sheet_require_cell(struct sheet *sheet, ssize_t column)
{
	if (!sheet->err && isnan(cell_at(sheet, column)))
		sheet_fail(sheet, "%s is missing; fill it in, or remove the row",
			   ct_table_name(sheet->table, column));
}
