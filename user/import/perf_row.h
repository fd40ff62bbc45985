/* The values in one line of perf stat's output, as -x or -j writes it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "user/import/perf_line.h"

enum perf_state {
	PERF_COUNTED,
	PERF_NOT_COUNTED,
	PERF_NOT_SUPPORTED,
};

struct perf_row {
	int64_t time_ns;   /* When its interval ended; UNKNOWN without -I. */
	const char *place; /* A CPU, core, socket or thread; "" for all of them. */
	const char *event;
	const char *cgroup; /* NULL if the layout has none; "" for an event outside them. */
	enum perf_state state;
	long double count; /* A time is in nanoseconds. */
	bool whole;        /* False for Joules, MiB and the like. */
	int64_t run_ns;    /* How long it had a counter; UNKNOWN in the layout of 2015. */
	double share;      /* That, as a part of the time that it wanted one; 1 if unknown. */
	double cpus;       /* perf's "CPUs utilized", or 0. */
};

/* A row's texts are cut out of the line, which has at most PERF_LINE_MAX bytes. */
enum perf_line perf_row_parse(char *line, const char *separator, struct perf_row *row);
