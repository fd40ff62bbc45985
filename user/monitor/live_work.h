/* The work of a live host's tenants: whose count is read and when, and what their samples get. */
#pragma once

#include "user/monitor/work_count.h"
#include "user/trace/interval.h"

struct live_work;

/* The source's texts must last as long as the process. Close *out even after an error. */
int live_work_open(const struct work_source *source, struct live_work **out, struct error *error);
void live_work_close(struct live_work *work); /* Accepts NULL. */

/* Fills in the work of an interval that ended at end_ns, and has the counts read again just before
 * next_ns; both are monotonic. It never waits for a count. Warns once if no tenant has any. */
void live_work_fill(struct live_work *work, struct interval *interval, int64_t end_ns,
		    int64_t next_ns, const struct error *error);
