/* A sample's short lists, each packed into one blob that plain SQL can still read. A row of a table
 * for each entry would take three times the space.
 *
 * An entry has 2 or 4 fields. In hexadecimal, the blob has a digit for each field, its width less
 * 1, and then the entries, with each value raised by 1 so that UNKNOWN is 0. So (2, 255), (7, 9) is
 * 02 3100 800A. A last digit may be padding. An empty list has no bytes. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define PACKED_FIELDS_MAX 4

/* values holds the entries one after another. The caller frees the result, which is NULL for none.
 */
unsigned char *packed_encode(const int64_t *values, size_t entries, size_t fields, size_t *size);

struct packed_cursor {
	const unsigned char *bytes;
	size_t fields, at, digits, entry_digits;
};

/* The bytes are borrowed, and may be anything. */
struct packed_cursor packed_open(const void *bytes, size_t size, size_t fields);

/* Fills one entry, whose values are UNKNOWN or more. Returns false at the end. */
bool packed_next(struct packed_cursor *cursor, int64_t *entry);

/* A query with a row for each entry in a column of a table or subquery. Its columns are the
 * source's, and field0, field1 and so on. The caller frees it. */
char *packed_query(const char *source, const char *column, size_t fields);

/* The table that such a query needs. */
#define PACKED_DIGITS                                                                              \
	"CREATE TABLE IF NOT EXISTS digit (place INTEGER PRIMARY KEY); REPLACE INTO digit VALUES"  \
	" (0), (1), (2), (3), (4), (5), (6), (7), (8), (9), (10), (11), (12), (13), (14), (15);"
