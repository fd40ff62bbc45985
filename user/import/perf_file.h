/* The rows of a file that perf stat wrote, among its comments and the measured command's output. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "user/base/error.h"
#include "user/formats/lines.h"
#include "user/import/perf_line.h"

/* The values in one line of perf stat's output, as -x or -j writes it. */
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

struct perf_file {
	struct lines lines;
	struct line_mark start;
	char separator[PERF_SEPARATOR_SIZE];
	bool timed, has_cgroups, has_run_time; /* The layout: that of its first row. */

	/* So far in this pass. */
	size_t headers;     /* Each "# started on" begins a run. */
	int64_t started_ns; /* What the latest one says; 0 with none. */
	size_t rows_in_run;
	size_t foreign_count, first_foreign; /* The lines that are not perf's. */
	bool cut_short;                      /* The last line is half a row. */
};

/* The caller closes its lines, after a failure too. */
int perf_file_open(const char *path, struct perf_file *file, struct error *error);

void perf_file_rewind(struct perf_file *file);

/* Returns 1 and a row that lasts until the next call, 0 at the end, or an error. */
int perf_file_next(struct perf_file *file, struct perf_row *row);
