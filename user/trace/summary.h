/* Each tenant's totals over many intervals. */
#pragma once

#include "user/base/error.h"
#include "user/trace/trace.h"

/* Reads the rest of the trace into one long interval, to be released even after an error. Its
 * cycles and instructions are those of the intervals that have both, if any has. A tenant has its
 * greatest holders, with the others left over, its last limits, and the process of its busiest
 * interval. Those two last as long as the reader. */
int summary_read(struct trace_reader *reader, struct interval *total, struct error *error);
void summary_release(struct interval *total);
