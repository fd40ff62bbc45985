/* The rows of a file that perf stat wrote, among its comments and the measured command's output. */
#pragma once

#include "user/base/error.h"
#include "user/formats/lines.h"
#include "user/import/perf_row.h"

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
