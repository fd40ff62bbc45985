/* A line on stderr that shows that long work goes on. It appears only on a terminal, and only after
 * a second. A message may overwrite it, but stop it before printing a result. */
#pragma once

#include "user/trace/trace.h"

struct progress;

/* With a trace, it also says how far that has been read. Both are borrowed. NULL if there is nobody
 * to see it. */
struct progress *progress_start(const char *activity, const struct trace_reader *trace);

/* Erases the line. Accepts NULL. */
void progress_stop(struct progress *progress);
