/* What a sample counts. The trace, export, top, the Prometheus page and the reading of cgroup files
 * all follow one table, so a new count is a value here and a row in counts.c. */
#pragma once

#include <stdbool.h>

#define EXTRA_EVENTS_MAX 6

/* In the order of a trace's columns: add a value only just before COUNT_EVENT. */
enum count {
	COUNT_CPU_NS,
	COUNT_WAIT_NS, /* Runnable but not running; this includes being throttled. */
	COUNT_SWITCHES,
	COUNT_PREEMPTIONS,
	COUNT_THROTTLED_NS,
	COUNT_IO_PRESSURE_NS,
	COUNT_MEMORY_PRESSURE_NS,
	COUNT_WORK, /* Units of work done: runs of a command, or what a tenant counts. */
	COUNT_CYCLES,
	COUNT_INSTRUCTIONS,
	COUNT_LONGEST_WAIT_NS,
	COUNT_NEIGHBOUR_WAIT_NS, /* Of the wait: while another tenant had the CPU, */
	COUNT_QUOTA_WAIT_NS,     /* and while a quota held the task back. */
	COUNT_READ_BYTES,
	COUNT_WRITTEN_BYTES,
	COUNT_IO_REQUESTS,
	COUNT_MEMORY_BYTES,
	COUNT_REFAULTS,
	COUNT_EVENT, /* The first of the header's further events. */
	COUNT_KINDS = COUNT_EVENT + EXTRA_EVENTS_MAX,
};

struct count_spec {
	const char *name;
	const char *column;  /* In the trace's table of samples. */
	const char *key;     /* In the trace's views and in export. */
	const char *heading; /* In export's text; NULL leaves it out. */
	const char *series;  /* For Prometheus. */
	const char *help;    /* Of that series; NULL leaves it out. */
	bool is_time;        /* Nanoseconds, shown as seconds; microseconds in a cgroup's file. */
	bool is_level;       /* Not a sum: a summary has the greatest, and Prometheus the latest. */

	/* Where a cgroup tells it, if it does: the sum of the numbers after texts in a file. */
	struct {
		const char *file, *after[2];
		const char *v1_file, *v1_after[2]; /* In v1's memory controller. */
		bool follows_host; /* It grows only if the root's does, which saves most reads. */
	} cgroup;

	/* Its share of wall time as a column of top, if it has a heading. See struct top_column. */
	struct {
		const char *heading, *help;
		unsigned importance;
		double warning;
	} top;
};

extern const struct count_spec count_specs[COUNT_EVENT];

static inline bool count_is_level(enum count kind)
{
	return kind < COUNT_EVENT && count_specs[kind].is_level;
}
