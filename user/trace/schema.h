/* The layout of a trace file, private to its writer and its reader. */
#pragma once

#include "user/base/checksum.h"
#include "user/base/database.h"
#include "user/trace/header.h"

#define FIRST_COUNTS (COUNT_INSTRUCTIONS + 1) /* Those of version 1. */

/* The packed lists of a sample, and the fields of their entries. */
enum list {
	LIST_WAITS,   /* Bucket, waits. */
	LIST_HOLDERS, /* Tenant, wait_ns. */
	LIST_CACHES,  /* Cache, cpu_ns. */
	LIST_DEVICES, /* List of names, read_bytes, written_bytes, requests. */
	LISTS,
};

static inline size_t list_fields(enum list list)
{
	return list == LIST_DEVICES ? 4 : 2;
}

/* Rows are read and written as arrays of integers, in which UNKNOWN stands for NULL and
 * blob_cell() for a blob. A sample's row has its key, FIRST_COUNTS counts, and then these. */
enum {
	ROW_MISSED = 1 + FIRST_COUNTS,
	ROW_PLACES,
	ROW_NAMES,      /* The first that version 1 lacks. */
	ROW_LAST_CACHE, /* One that is not in the list, and has the rest of the CPU time. */
	ROW_LISTS,
	ROW_LATER_COUNTS = ROW_LISTS + LISTS,
	ROW_WIDTH_MAX = ROW_LATER_COUNTS + COUNT_EVENT - FIRST_COUNTS,
};

static inline size_t row_of_count(enum count kind)
{
	return kind < FIRST_COUNTS ? 1 + kind : ROW_LATER_COUNTS + kind - FIRST_COUNTS;
}

static inline int64_t blob_cell(const void *bytes, size_t size)
{
	return size ? (int64_t)(checksum_bytes(0, bytes, size) >> 1) : UNKNOWN;
}

/* A tenant's id and a list of names are reserved this far ahead, so that it is seldom written. */
#define RESERVATION_INTERVALS 64

/* The rows whose keys start at parameter 1, which is sample_key(interval_id, 0). */
#define OF_ONE_INTERVAL " WHERE key BETWEEN ?1 AND ?1 + 0xffffffff"

/* database_open() for a trace. */
int schema_open(const char *path, enum database_access access, sqlite3 **out, struct error *error);

/* Adds what an older file lacks, in one transaction that touches none of its rows. */
int schema_upgrade(sqlite3 *db, struct error *error);

/* A NULL column asks for the table. */
bool schema_has(sqlite3 *db, const char *table, const char *column);

/* The columns of a sample's row, with NULL for those that the file lacks. The caller frees it. */
char *schema_columns(sqlite3 *db);

/* Returns 1 and the first column of the first row, 0 if there is none, or an error. */
int schema_select_id(sqlite3_stmt *query, int64_t *id, struct error *error);

/* One rising integer, as SQLite fills its pages to the brim only when appending by rowid. */
static inline int64_t sample_key(int64_t interval_id, uint32_t tenant_id)
{
	return (int64_t)((uint64_t)interval_id << 32 | tenant_id);
}

/* SQLite notices damage to its own structures, but not to values. So an interval keeps the sum of
 * its rows' checksums, each folded by checksum_step(). This is that of its own row. */
uint64_t interval_checksum(const struct interval *interval);

/* A later column counts only if it is not NULL, so an upgrade leaves older checksums right. */
static inline uint64_t row_checksum(const int64_t *row, int width)
{
	uint64_t checksum = 0;

	for (int i = 0; i < width; i++)
		if (i < ROW_NAMES)
			checksum = checksum_step(checksum, row[i]);
		else if (row[i] != UNKNOWN)
			checksum = checksum_step(checksum + i, row[i]);
	return checksum;
}

/* Of the host's name and CPUs, which may be told anew while a rolling trace goes on. */
uint64_t host_checksum(const struct trace_header *header);
