/* What a rolling trace adds to the writer: ids that outlast a restart, and forgetting. */
#pragma once

#include "user/base/database.h"
#include "user/base/error.h"
#include "user/trace/header.h"

#define KEEP_PROPERTY "keep_seconds"

struct retention;

/* Refuses a trace with intervals unless it rolls and has this header. Returns 1 if it has none.
 * A *keep_ns of 0 becomes the trace's own. */
int retention_check(sqlite3 *db, const char *path, const struct trace_header *header,
		    int64_t *keep_ns, struct error *error);

/* Close *out even after an error. */
int retention_open(sqlite3 *db, int64_t keep_ns, struct retention **out, struct error *error);
void retention_close(struct retention *retention); /* Accepts NULL. */

/* Call it in the transaction that has added the interval's own row. It drops what is now too old,
 * and gives the interval with the file's ids for the monitor's, valid until the next call. */
int retention_advance(struct retention *retention, int64_t interval_id,
		      const struct interval *interval, const struct interval **out,
		      struct error *error);
