/* The options of every command that reads a trace. */
#pragma once

#include "user/cli/options.h"
#include "user/trace/trace.h"

struct trace_options {
	const char *tenant; /* For tenant_matches(). Its neighbours are still read. */
	const char *from, *to;
	const char *prefix; /* Of those two options' names in messages, or NULL. */
};

/* clang-format off */
#define SPAN_OPTIONS(flags) \
	{ "from", 0, "TIME", "Start here: 5m into the trace, -5m from its end, or a date and time", \
	  .text = &(flags).from }, \
	{ "to", 0, "TIME", "Stop here", .text = &(flags).to }

#define TRACE_OPTIONS(flags) \
	{ "tenant", 0, "GLOB", "Only tenants with such a name or cgroup", .text = &(flags).tenant }, \
	SPAN_OPTIONS(flags)
/* clang-format on */

/* Opens the trace and seeks to the span that the flags ask for. A span without intervals, or a glob
 * that matches no tenant, is an error. Close *out even then. */
int trace_options_open(const struct trace_options *flags, const char *path,
		       struct trace_reader **out, struct span *span, struct error *error);

/* Reads a time as --from takes it, for a trace that covers whole. */
bool trace_options_time(const char *text, struct span whole, int64_t *out_ns);
