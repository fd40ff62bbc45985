/* One line of perf stat's output, as -x or -j writes it. Nothing here prints. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define PERF_SEPARATOR_SIZE 9
#define PERF_LINE_MAX 8192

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

enum perf_line {
	PERF_LINE_ROW,
	PERF_LINE_DERIVED, /* A further metric or a summary: nothing that rows do not tell. */
	PERF_LINE_DAMAGED, /* It only starts or ends like a row. */
	PERF_LINE_FOREIGN,
};

/* Whether the line is surely a row. If so, gives its separator, which is "" for JSON. */
bool perf_row_separator(const char *line, char separator[PERF_SEPARATOR_SIZE]);

/* A row's texts are cut out of the line, which has at most PERF_LINE_MAX bytes. */
enum perf_line perf_row_parse(char *line, const char *separator, struct perf_row *row);
