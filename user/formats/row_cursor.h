/* Reads a table whose columns have known names, row by row. Once err is set, cells read as unknown
 * and no message is added, so a reader checks it once a row. A column is -1 if it is absent. */
#pragma once

#include "user/base/error.h"
#include "user/formats/table_file.h"

struct row_cursor {
	struct table_file *file; /* The reader frees it. */
	const struct ct_table *table;
	size_t row;
	int err;
	struct error *error;
};

#define row_cursor_fail(cursor, format, ...)                                                       \
	((cursor)->err = fail((cursor)->error, -EINVAL, "%s:%zu: " format,                         \
			      table_file_name((cursor)->file),                                     \
			      table_file_line((cursor)->file, (cursor)->row), __VA_ARGS__))

/* text_columns and rules are as table_file_read_known() takes them. */
int row_cursor_open(const char *path, const char *const *text_columns,
		    const struct header_rules *rules, struct row_cursor *cursor,
		    struct error *error);

ssize_t row_cursor_required_column(struct row_cursor *cursor, const char *name);
void row_cursor_require_cell(struct row_cursor *cursor, ssize_t column);

/* Of the current row. An empty cell, or one of an absent column, is NULL or NAN. Only a
 * text column has text. */
const char *row_cursor_text(const struct row_cursor *cursor, ssize_t column);
/* A share as a fraction, a size in GiB. */
double row_cursor_number(struct row_cursor *cursor, ssize_t column);

/* The unit of a cell: its own, or else its header's. NULL if neither has one, or it is empty. */
const struct table_unit *row_cursor_unit(const struct row_cursor *cursor, ssize_t column);

/* Refuses the cell, a share without a unit, since it may be a fraction or a percentage. */
void row_cursor_refuse_share(struct row_cursor *cursor, ssize_t column);
