/* Reads a table whose columns have known names, row by row. Once err is set, cells read as unknown
 * and no message is added, so a reader checks it once a row. A column is -1 if it is absent. */
#pragma once

#include "user/base/error.h"
#include "user/formats/table_file.h"

struct sheet {
	struct table_file *file; /* The reader frees it. */
	const struct ct_table *table;
	size_t row;
	int err;
	struct error *error;
};

#define sheet_fail(sheet, format, ...)                                                             \
	((sheet)->err =                                                                            \
		 fail((sheet)->error, -EINVAL, "%s:%zu: " format, table_file_name((sheet)->file),  \
		      table_file_line((sheet)->file, (sheet)->row), __VA_ARGS__))

/* text_columns is as table_file_read() takes it. */
int sheet_open(const char *path, const char *const *text_columns, struct sheet *sheet,
	       struct error *error);
int sheet_open_known(const char *path, const struct header_rules *rules, struct sheet *sheet,
		     struct error *error);

ssize_t sheet_required_column(struct sheet *sheet, const char *name);
void sheet_require_cell(struct sheet *sheet, ssize_t column);

/* Of the current row. An empty cell, or one of an absent column, is NULL or NAN. */
const char *sheet_text(const struct sheet *sheet, ssize_t column); /* Of a text column. */
/* A share as a fraction, a size in GiB. */
double sheet_number(struct sheet *sheet, ssize_t column);

/* The unit of a cell: its own, or else its header's. NULL if neither has one, or it is empty. */
const struct table_unit *sheet_unit(const struct sheet *sheet, ssize_t column);

/* Refuses the cell, a share without a unit, since it may be a fraction or a percentage. */
void sheet_refuse_share(struct sheet *sheet, ssize_t column);
