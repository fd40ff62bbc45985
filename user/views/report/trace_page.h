/* The HTML page on who was slowed down in a trace, when, and by whom. */
#pragma once

#include "user/trace/header.h"
#include "user/views/report/trace_data.h"

/* name is the trace's, for the title. glob is what chose the tenants, or NULL. */
void report_trace(FILE *page, const char *name, const char *glob, const struct trace_header *header,
		  const struct report_data *data);
