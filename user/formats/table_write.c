#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "models/model.h"
#include "user/base/memory.h"
#include "user/base/text.h"
#include "user/formats/table_file.h"

#define SCREEN_DECIMALS 4

static void put_arff_text(FILE *stream, const char *text)
{
	static const char bare[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
				   "0123456789_.-";
	char *inert;

	if (*text && *text != '-' && !text[strspn(text, bare)]) {
		fputs(text, stream);
		return;
	}
	inert = text_inert(text);
	fputc('\'', stream);
	for (const char *c = inert; *c; c++) {
		if (*c == '\t' || *c == '\n')
			fprintf(stream, "\\%03o", *c);
		else
			fprintf(stream, "%s%c", strchr("'\\", *c) ? "\\" : "", *c);
	}
	fputc('\'', stream);
	free(inert);
}

static void put_attribute(FILE *stream, const struct ct_table *table, size_t column)
{
	fputs("@attribute ", stream);
	put_arff_text(stream, ct_table_name(table, column));
	if (ct_table_kind(table, column) == CT_KIND_NUMERIC) {
		fputs(" numeric\n", stream);
		return;
	}
	fputs(" {", stream);
	for (size_t i = 0; i < ct_table_levels(table, column); i++) {
		fputs(i ? "," : "", stream);
		put_arff_text(stream, ct_table_level(table, column, i));
	}
	fputs("}\n", stream);
}

static void write_arff(FILE *stream, const char *name, const struct ct_table *table)
{
	const size_t columns = ct_table_columns(table);
	char number[NUMBER_TEXT_SIZE];

	fputs("@relation ", stream);
	put_arff_text(stream, name);
	fputs("\n\n", stream);
	for (size_t column = 0; column < columns; column++)
		put_attribute(stream, table, column);
	fputs("\n@data\n", stream);
	for (size_t row = 0; row < ct_table_rows(table); row++) {
		for (size_t column = 0; column < columns; column++) {
			const double cell = ct_table_cells(table, column)[row];

			if (isnan(cell))
				fputc('?', stream);
			else if (ct_table_kind(table, column) == CT_KIND_NUMERIC)
				fputs(number_text(cell, number), stream);
			else
				put_arff_text(stream, ct_table_level(table, column, (size_t)cell));
			fputc(column + 1 < columns ? ',' : '\n', stream);
		}
	}
}

static void write_rows(FILE *stream, enum format format, const char *name,
		       const struct ct_table *table)
{
	const size_t count = ct_table_columns(table);
	struct column *const columns = xcalloc(count, sizeof(*columns));
	const struct rows_layout layout = { .columns = columns,
					    .column_count = count,
					    .key = name };
	struct rows *rows;

	for (size_t i = 0; i < count; i++) {
		columns[i].key = columns[i].heading = ct_table_name(table, i);
		columns[i].style =
			ct_table_kind(table, i) == CT_KIND_NUMERIC ? COLUMN_NUMBER : COLUMN_TEXT;
		columns[i].decimals = SCREEN_DECIMALS;
	}
	rows = rows_begin(stream, format, &layout);
	for (size_t row = 0; row < ct_table_rows(table); row++) {
		for (size_t i = 0; i < count; i++) {
			if (columns[i].style == COLUMN_TEXT)
				rows_text(rows, ct_table_text(table, i, row));
			else
				rows_real(rows, ct_table_cells(table, i)[row]);
		}
	}
	rows_end(rows);
	free(columns);
}

void table_write(FILE *stream, enum format format, const char *name, const struct ct_table *table)
{
	if (format == FORMAT_ARFF)
		write_arff(stream, name, table);
	else
		write_rows(stream, format, name, table);
}
