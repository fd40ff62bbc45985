/* The first pass over a table file: what kind of values each column holds. */
#pragma once

#include "user/formats/records.h"

/* Decides the kind and the decimal mark of every field, and counts the rows. text_columns is as
 * for table_file_read(). */
int column_kinds_decide(struct records *records, const char *const *text_columns, size_t *rows);
