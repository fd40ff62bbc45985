/* The second pass over a table file: its cells as values. */
#pragma once

#include "models/model.h"
#include "user/formats/records.h"

/* Fills an empty table from records that went through column_kinds_decide() and had this many rows,
 * and writes the line of each row. */
int table_load(struct records *records, size_t rows, struct ct_table *table, size_t *lines);

/* Goes to the next of the rows that the first pass counted. */
int next_counted_row(struct records *records);

/* Whether a field is a column of the table. */
static inline bool field_in_table(const struct field *field)
{
	return field->kind != FIELD_PADDING && field->kind != FIELD_ROW_LABELS &&
	       field->kind != FIELD_IGNORED;
}
