/* The layout of a trace file, private to its writer and its reader. */
#pragma once

#include "user/base/checksum.h"
#include "user/base/database.h"
#include "user/trace/interval.h"

/* Rows of counts are read and written as arrays of integers, in which UNKNOWN stands for NULL. */
#define ROW_WIDTH_MAX (COUNT_EVENT + 3) /* A sample: its key, its counts, missed and places. */

/* The rows whose keys start at parameter 1, which is sample_key(interval_id, 0). */
#define OF_ONE_INTERVAL " WHERE key BETWEEN ?1 AND ?1 + 0xffffffff"

/* database_open() for a trace. */
int schema_open(const char *path, enum database_access access, sqlite3 **out, struct error *error);

/* How many of enum count the file has columns for. It lacks those that are newer than it. */
size_t schema_counts(sqlite3 *db);

/* The columns of so many counts, each followed by a comma. The caller frees it. */
char *schema_columns(size_t counts);

/* One rising integer, as SQLite fills its pages to the brim only when appending by rowid. */
static inline int64_t sample_key(int64_t interval_id, uint32_t tenant_id)
{
	return (int64_t)((uint64_t)interval_id << 32 | tenant_id);
}

/* SQLite notices damage to its own structures, but not to values. So an interval keeps the sum of
 * its rows' checksums, each folded by checksum_step(). This is that of its own row. */
uint64_t interval_checksum(const struct interval *interval);
