/* The trace file: intervals in SQLite. docs/reference/traces.md describes its public views. */
#pragma once

#include "user/base/error.h"
#include "user/trace/header.h"

struct trace_writer;
struct trace_reader;

/* Refuses an existing file unless told to replace it, which it does once the new trace has an
 * interval. A trace that gets none leaves no file. */
int trace_create(const char *path, const struct trace_header *header, bool replace,
		 struct trace_writer **out, struct error *error);

/* Continues the trace at this path, or starts one, and drops intervals older than keep_ns as new
 * ones come, so that the file stops growing. A keep_ns of 0 leaves the trace's own. A tenant that
 * it had keeps its id in the file. Refuses a trace that trace_create() made, one with another
 * header, and a second writer. It upgrades an older version, and takes the header's host name,
 * cores and nodes. */
int trace_continue(const char *path, const struct trace_header *header, int64_t keep_ns,
		   struct trace_writer **out, struct error *error);

/* Records a fact about the whole trace, beyond its header's own, such as "metric". */
int trace_set(struct trace_writer *writer, const char *key, const char *value, struct error *error);

/* Once this returns, the interval survives a crash. A tenant is stored when its id is first seen.
 */
int trace_append(struct trace_writer *writer, const struct interval *interval, struct error *error);

/* Leaves one self-contained file, and frees the writer. Accepts NULL. */
int trace_finish(struct trace_writer *writer, struct error *error);

/* The trace may still be growing; the reader sees it as it is now. */
int trace_open(const char *path, struct trace_reader **out, struct error *error);
void trace_close(struct trace_reader *reader); /* Accepts NULL. */

const struct trace_header *trace_header(const struct trace_reader *reader);

/* What trace_set() recorded, or NULL. It lasts as long as the reader, and so do tenants,
 * limits and the names of processes. */
const char *trace_get(const struct trace_reader *reader, const char *key);

/* All that the trace names, by rising id. */
const struct tenant *trace_tenants(const struct trace_reader *reader, size_t *count);

/* The position among them of a tenant that this reader has handed out. */
size_t trace_tenant_index(const struct trace_reader *reader, const struct tenant *tenant);

#define SECONDS_DATED 1000000000 /* An earlier time is no date: an import may count from 0. */

/* Times since 1970. An interval is within a span if it starts at from_ns or later, before to_ns. */
struct span {
	int64_t from_ns, to_ns;
};

/* From the start of the first interval to the end of the last; empty if there is none. */
struct span trace_span(const struct trace_reader *reader);

/* trace_next() starts again, and gives only the intervals within the span. It is quick. */
int trace_seek(struct trace_reader *reader, struct span span, struct error *error);

/* Returns 1 and the next interval, 0 at the end, or an error. A second thread reads ahead. */
int trace_next(struct trace_reader *reader, const struct interval **out, struct error *error);

/* How often trace_next() has gone through its span: 1.5 is halfway through the second time. Another
 * thread may ask. */
double trace_passes(const struct trace_reader *reader);

/* Where an interval is, for a reader that moves to and fro. */
struct trace_mark {
	int64_t id, start_ns;
};

/* Those of the intervals within the span, in their order. Free *out even after an error. */
int trace_marks(struct trace_reader *reader, struct span span, struct trace_mark **out,
		size_t *count, struct error *error);

/* Reads the interval at a mark. */
int trace_at(struct trace_reader *reader, struct trace_mark mark, const struct interval **out,
	     struct error *error);
