/* Samples as rows of a table, for export. */
#pragma once

#include "user/formats/rows.h"
#include "user/trace/header.h"

struct samples_view {
	enum format format;
	const char *tenant;           /* For tenant_matches(). */
	const struct interval *total; /* If set, all that will be printed; rows have no time. */
	bool vcpus;                   /* A row for each vCPU, and not for each tenant. */
};

struct samples_printer;

/* The header is borrowed until samples_end(). */
struct samples_printer *samples_begin(const struct samples_view *view,
				      const struct trace_header *header);
void samples_print(struct samples_printer *printer, const struct interval *interval);
void samples_end(struct samples_printer *printer);
