#include "user/formats/table_load.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "user/base/memory.h"
#include "user/formats/spelling.h"

#define ROUNDING 0.005 /* How far a total as displayed may be from the exact one. */

int next_counted_row(struct records *records)
{
	const int result = records_next(records);

	if (!result)
		return fail(records->lines.error, -ESTALE,
			    "%s: the file changed while it was read; try again",
			    records->lines.name);
	return result < 0 ? result : 0;
}

static int add_columns(const struct records *records, struct ct_table *table)
{
	struct ct_error cause;
	int err = 0;

	for (size_t i = 0; !err && i < records->field_count; i++) {
		const struct field *const field = &records->fields[i];
		const size_t column = ct_table_columns(table);
		const bool nominal = field->kind == FIELD_TEXT;
		double cell;

		if (!field_in_table(field))
			continue;
		err = ct_table_add_column(table, field->name,
					  nominal ? CT_KIND_NOMINAL : CT_KIND_NUMERIC, &cause);
		for (size_t j = 0; !err && nominal && j < field->level_count; j++)
			err = ct_table_add_level(table, column, field->levels[j], &cell, &cause);
	}
	return err ? fail(records->lines.error, err, "%s: %s", records->lines.name, cause.message)
		   : 0;
}

/* Returns NULL, or what the cell should have been. */
static const char *parse_value(const struct field *field, const char *cell, double *value)
{
	char plain[PLAIN_NUMBER_SIZE];

	if (field->kind == FIELD_DATE)
		return date_parse(field->date_format, cell, value)
			       ? NULL
			       : "a date of the declared pattern";
	if (field->kind == FIELD_YES_NO && spelling_yes_no(cell) >= 0)
		*value = spelling_yes_no(cell);
	else if (field->kind == FIELD_NUMBER && spelling_number(cell, field->decimal_mark, plain))
		*value = spelling_value(plain);
	else if (!spelling_no_number(cell))
		return "a number";
	return isinf(*value) ? "a number below 1e308" : NULL;
}

static int add_row(const struct records *records, struct ct_table *table, double *values)
{
	const struct record *const record = &records->record;
	struct ct_error cause;
	size_t column = 0;
	int err = 0;

	for (size_t i = 0; !err && i < records->field_count; i++) {
		const struct field *const field = &records->fields[i];
		const char *const cell = record->cells[i], *expected = NULL;

		if (!field_in_table(field))
			continue;
		values[column] = NAN;
		if (field->row_units)
			field->row_units[ct_table_rows(table)] = field->cell_unit;
		if (cell && field->kind != FIELD_TEXT)
			expected = parse_value(field, cell, &values[column]);
		else if (cell && !(records->separator && spelling_missing(cell)))
			err = ct_table_add_level(table, column, cell, &values[column], &cause);
		if (expected)
			return fail_at(
				&records->lines, record->line,
				"'%.40s' in column '%.80s' is not %s; correct it, or write ?", cell,
				field->name, expected);
		column++;
	}
	if (!err)
		err = ct_table_add_row(table, values, &cause);
	return err ? fail(records->lines.error, err, "%s:%zu: %s", records->lines.name,
			  record->line, cause.message)
		   : 0;
}

/* In how many columns the last row has the sum, or else the mean, of the rows above; 0 if any other
 * number stands in it. */
static size_t count_summaries(const struct ct_table *table, bool mean)
{
	const size_t last = ct_table_rows(table) - 1;
	size_t summaries = 0;

	for (size_t column = 0; column < ct_table_columns(table); column++) {
		const double *const cells = ct_table_cells(table, column);
		double sum = 0, count = 0;

		if (ct_table_kind(table, column) != CT_KIND_NUMERIC || isnan(cells[last]))
			continue;
		for (size_t row = 0; row < last; row++) {
			sum += isnan(cells[row]) ? 0 : cells[row];
			count += !isnan(cells[row]);
		}
		if (count < 2 ||
		    fabs((mean ? sum / count : sum) - cells[last]) > ROUNDING * fabs(cells[last]))
			return 0;
		summaries += cells[last] != 0;
	}
	return summaries;
}

/* Call it at the last record. A workload may be called "sum", so that word needs arithmetic too. */
static bool ends_in_totals(const struct records *records, const struct ct_table *table)
{
	static const char *const totals[] = { "total", "totals", "total:", "grand total", NULL };
	static const char *const means[] = { "average", "mean", "avg", NULL };
	const char *const label = records->record.cells[0];

	if (spelling_among(label, totals))
		return true;
	if (spelling_among(label, means))
		return count_summaries(table, true) > 0;
	if (!*label || !strcasecmp(label, "sum"))
		return count_summaries(table, false) > 0;
	return ct_table_rows(table) > 3 && count_summaries(table, false) > 2;
}

int table_load(struct records *records, size_t rows, struct ct_table *table, size_t *lines)
{
	double *const values = xcalloc(records->field_count, sizeof(*values));
	int err = add_columns(records, table);

	for (size_t i = 0; i < records->field_count; i++)
		if (field_has_units(&records->fields[i]))
			records->fields[i].row_units =
				xcalloc(rows, sizeof(const struct table_unit *));
	records_rewind(records);
	for (size_t row = 0; !err && row < rows; row++) {
		err = next_counted_row(records);
		if (!err)
			err = add_row(records, table, values);
		lines[row] = records->record.line;
	}
	if (!err && records->separator && ends_in_totals(records, table))
		err = fail_at(&records->lines, records->record.line,
			      "the last row holds totals or averages; remove it, or move it up if "
			      "it is a measurement");
	free(values);
	return err;
}
