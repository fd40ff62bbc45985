/* A task on a hybrid CPU has a counter for each kind of core. perf takes its time on one kind for
 * time that the other's counter missed, and scales each count up to the whole run, so their plain
 * sum would count the task twice. */
#pragma once

#include "user/import/perf_events.h"
#include "user/import/perf_file.h"

/* A counted row of a hybrid event. Its texts are not used. */
struct perf_part {
	size_t task, tenant; /* Positions in the index. */
	const struct perf_event *event;
	struct perf_row row;
};

/* Scales one interval's rows back to what ran on their kinds of core, and reorders them. */
void perf_hybrid_unscale(struct perf_part *parts, size_t count);
