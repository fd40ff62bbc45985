/* Samples as rows of a table, for export. */
#pragma once

#include "user/formats/rows.h"
#include "user/trace/header.h"

/* What has a row. */
enum row_kind {
	ROWS_OF_TENANTS,
	ROWS_OF_VCPUS,
	ROWS_OF_WAITS,
	ROWS_OF_DEVICES,
	ROWS_OF_CACHES,
	ROWS_OF_LIMITS,
	ROW_KINDS,
};

struct samples_view {
	enum format format;
	const char *tenant;           /* For tenant_matches(). */
	const struct interval *total; /* If set, all that will be printed; rows have no time. */
	enum row_kind kind;
};

struct samples_printer;

/* The header is borrowed until samples_end(). */
struct samples_printer *samples_begin(const struct samples_view *view,
				      const struct trace_header *header);
void samples_print(struct samples_printer *printer, const struct interval *interval);
void samples_end(struct samples_printer *printer);
