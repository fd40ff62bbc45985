/* Turns readings of a tenant's count, which never fall just on an interval's end, into the work of
 * its samples. */
#pragma once

#include "user/monitor/work_count.h"

/* The cost between the last two rises, if each happened at one kind of moment. */
struct rise_timing {
	double spent_ns;  /* The tenant's CPU time up to the last rise. */
	double cost;      /* In nanoseconds per unit; 0 before the first. */
	double roughness; /* A fading sum of |log| of the ratios of consecutive costs. */
};

/* Starts zeroed. */
struct work_share {
	double spent_ns;         /* All the CPU time so far. */
	bool has_total;          /* It has been read. */
	bool has_rise;           /* A stretch has begun. */
	int64_t risen_to, total; /* At its beginning, and at the last reading. */
	unsigned intervals;      /* Since its beginning. */
	unsigned seldom;  /* For how many more intervals the count is taken to rise seldom. */
	double silent_ns; /* Meanwhile, the most CPU time of an interval without a rise. */
	struct rise_timing read, written;
};

/* Takes each interval in turn: its monotonic bounds, the tenant's CPU time in it, and the last
 * reading that arrived in it, or NULL. Returns the work of that CPU time, or UNKNOWN. */
int64_t work_share_next(struct work_share *share, int64_t start_ns, int64_t end_ns, int64_t cpu_ns,
			const struct work_reading *reading);
