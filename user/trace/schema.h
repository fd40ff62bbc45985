/* The layout of a trace file, private to its writer and its reader. */
#pragma once

#include "user/base/checksum.h"
#include "user/base/database.h"
#include "user/trace/interval.h"

/* In the order of enum count, up to the further events, which most traces lack. */
#define COUNT_COLUMNS                                                                              \
	"cpu_ns, wait_ns, switches, preemptions, throttled_ns, io_pressure_ns, "                   \
	"memory_pressure_ns,"                                                                      \
	" work, cycles, instructions"
#define COUNT_PARAMETERS "?, ?, ?, ?, ?, ?, ?, ?, ?, ?"

/* Rows of counts are read and written as arrays of integers, in which UNKNOWN stands for NULL. */
enum {
	SAMPLE_KEY,
	SAMPLE_COUNTS,
	SAMPLE_MISSED = SAMPLE_COUNTS + COUNT_EVENT,
	SAMPLE_PLACES,
	SAMPLE_WIDTH, /* No row is wider. */
};

/* The rows whose keys start at parameter 1, which is sample_key(interval_id, 0). */
#define OF_ONE_INTERVAL " WHERE key BETWEEN ?1 AND ?1 + 0xffffffff"

extern const struct database_format trace_format;

/* One rising integer, as SQLite fills its pages to the brim only when appending by rowid. */
static inline int64_t sample_key(int64_t interval_id, uint32_t tenant_id)
{
	return (int64_t)((uint64_t)interval_id << 32 | tenant_id);
}

/* SQLite notices damage to its own structures, but not to values. So an interval keeps the sum of
 * its rows' checksums, each folded by checksum_step(). This is that of its own row. */
uint64_t interval_checksum(const struct interval *interval);
