/* A file is read again for each job, so that only the table has to fit in memory. */
#include "user/formats/table_file.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "user/base/memory.h"
#include "user/formats/column_kinds.h"
#include "user/formats/spelling.h"
#include "user/formats/table_load.h"

#define NAMES_IN_MESSAGE 20

struct table_file {
	struct records records;
	struct ct_table *table;
	size_t *lines;
};

static int read_lines(const struct lines *lines, const char *const *text_columns,
		      const struct header_rules *rules, struct table_file **out)
{
	struct table_file *const file = xcalloc(1, sizeof(*file));
	size_t rows = 0;
	int err = records_open(lines, &file->records);

	if (!err && rules)
		err = header_match(&file->records, rules);
	if (!err)
		err = column_kinds_decide(&file->records, text_columns, &rows);
	if (!err) {
		file->lines = xcalloc(rows, sizeof(*file->lines));
		file->table = ct_table_new();
		err = file->table ? table_load(&file->records, rows, file->table, file->lines)
				  : fail(lines->error, -ENOMEM, "out of memory");
	}
	if (err)
		table_file_free(file);
	else
		*out = file;
	return err;
}

static int read_path(const char *path, const char *const *text_columns,
		     const struct header_rules *rules, struct table_file **out, struct error *error)
{
	struct lines lines;
	const int err = lines_open(path, MAX_FILE_MIB, &lines, error);

	if (!err)
		return read_lines(&lines, text_columns, rules, out);
	lines_close(&lines);
	return err;
}

int table_file_read(const char *path, const char *const *text_columns, struct table_file **out,
		    struct error *error)
{
	return read_path(path, text_columns, NULL, out, error);
}

int table_file_read_known(const char *path, const struct header_rules *rules,
			  struct table_file **out, struct error *error)
{
	return read_path(path, NULL, rules, out, error);
}

int table_file_read_lines(const struct lines *lines, const char *const *text_columns,
			  struct table_file **out)
{
	return read_lines(lines, text_columns, NULL, out);
}

void table_file_free(struct table_file *file)
{
	if (!file)
		return;
	records_close(&file->records);
	ct_table_free(file->table);
	free(file->lines);
	free(file);
}

struct ct_table *table_file_table(const struct table_file *file)
{
	return file->table;
}

const char *table_file_name(const struct table_file *file)
{
	return file->records.lines.name;
}

size_t table_file_line(const struct table_file *file, size_t row)
{
	return file->lines[row];
}

void table_file_set_line(struct table_file *file, size_t row, size_t line)
{
	file->lines[row] = line;
}

ssize_t table_file_find(const struct table_file *file, const char *name)
{
	const size_t exact = ct_table_find(file->table, name);

	if (exact != CT_NOT_FOUND)
		return (ssize_t)exact;
	for (size_t i = 0; i < ct_table_columns(file->table); i++)
		if (!strcasecmp(ct_table_name(file->table, i), name))
			return (ssize_t)i;
	return -1;
}

int table_file_require(const struct table_file *file, const char *name, size_t *column,
		       struct error *error)
{
	const size_t count = ct_table_columns(file->table);
	const ssize_t found = table_file_find(file, name);
	char names[NAMES_IN_MESSAGE * sizeof(", ") * 16], *end = names;

	if (found >= 0) {
		*column = found;
		return 0;
	}
	*end = '\0';
	for (size_t i = 0; i < count && i < NAMES_IN_MESSAGE; i++)
		end += sprintf(end, "%s%.40s", i ? ", " : "", ct_table_name(file->table, i));
	return fail(error, -ENOENT, "%s:%zu: no column is named '%s'; the header has %s%s",
		    table_file_name(file), file->records.data.number, name, names,
		    count > NAMES_IN_MESSAGE ? ", ..." : "");
}

struct cell_units table_file_units(const struct table_file *file, size_t column, size_t row)
{
	const struct field *field = file->records.fields;

	while (!field_in_table(field) || column--)
		field++;
	return (struct cell_units){ field->unit, field->row_units ? field->row_units[row] : NULL };
}

const char *table_text(const struct ct_table *table, size_t column, size_t row)
{
	const double cell = ct_table_cells(table, column)[row];

	return isnan(cell) ? NULL : ct_table_level(table, column, (size_t)cell);
}

/* A number keeps its digits but takes the notation of the output, as the added columns do. */
static void print_spelling(struct rows *rows, const struct field *field, const char *cell)
{
	char plain[PLAIN_NUMBER_SIZE];

	if (cell && field->kind == FIELD_NUMBER &&
	    spelling_number(cell, field->decimal_mark, plain))
		rows_verbatim(rows, plain);
	else if (cell && spelling_no_number(cell))
		rows_verbatim(rows, cell);
	else
		rows_text(rows, cell);
}

static void print_value(struct rows *rows, const struct field *field, const char *cell,
			double value)
{
	if (isnan(value))
		rows_unknown(rows);
	else if (field->kind == FIELD_YES_NO)
		rows_boolean(rows, value != 0);
	else if (field->kind == FIELD_NUMBER && !field->identifiers)
		rows_real(rows, value);
	else
		rows_text(rows, cell);
}

static void print_record(const struct table_file *file, struct rows *rows, enum format format,
			 size_t row)
{
	size_t column = 0;

	for (size_t i = 0; i < file->records.field_count; i++) {
		const struct field *const field = &file->records.fields[i];
		const char *const cell = file->records.record.cells[i];

		if (field->kind == FIELD_ROW_LABELS)
			rows_text(rows, cell);
		else if (field_in_table(field) && format == FORMAT_JSON)
			print_value(rows, field, cell, ct_table_cells(file->table, column++)[row]);
		else if (field_in_table(field))
			print_spelling(rows, field, cell);
	}
}

int table_file_print(struct table_file *file, FILE *stream, enum format format,
		     const struct added_column *added, size_t added_count)
{
	struct records *const records = &file->records;
	struct rows_layout layout = { .key = "rows" };
	struct column *columns = NULL;
	struct rows *rows;
	int err = 0;

	for (size_t i = 0; i < added_count; i++)
		if (table_file_find(file, added[i].name) >= 0)
			return fail_at(&records->lines, records->data.number,
				       "a column is named '%s' already; rename or remove it",
				       added[i].name);
	for (size_t i = 0; i < records->field_count; i++)
		if (records->fields[i].kind != FIELD_PADDING)
			APPEND(columns, layout.column_count)->key = records->fields[i].name;
	for (size_t i = 0; i < added_count; i++)
		APPEND(columns, layout.column_count)->key = added[i].name;
	layout.columns = columns;
	rows = rows_begin(stream, format, &layout);
	records_rewind(records);
	for (size_t row = 0; row < ct_table_rows(file->table); row++) {
		err = next_counted_row(records);
		if (err)
			break;
		print_record(file, rows, format, row);
		for (size_t i = 0; i < added_count; i++)
			rows_real(rows, added[i].values[row]);
	}
	rows_end(rows);
	free(columns);
	return err;
}
