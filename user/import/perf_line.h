/* The grammar of a line of perf stat's output: what kind it is, and where its fields are. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define PERF_SEPARATOR_SIZE 9
#define PERF_LINE_MAX 8192

struct perf_field {
	const char *text;
	size_t length;
};

/* Those that the line lacks have no text. */
struct perf_fields {
	struct perf_field time, place, count, unit, event, cgroup, run, share, metric;
};

enum perf_line {
	PERF_LINE_ROW,
	PERF_LINE_DERIVED, /* A further metric or a summary: nothing that rows do not tell. */
	PERF_LINE_DAMAGED, /* It only starts or ends like a row. */
	PERF_LINE_FOREIGN,
};

/* Whether the line is surely a row. If so, gives its separator, which is "" for JSON. */
bool perf_line_separator(const char *line, char separator[PERF_SEPARATOR_SIZE]);

/* The fields start zeroed, and point into the line. */
enum perf_line perf_line_match(const char *line, const char *separator, struct perf_fields *fields);
