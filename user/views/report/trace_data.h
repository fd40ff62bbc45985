/* All that the page on a trace shows, gathered in memory that does not grow with its length. */
#pragma once

#include "user/analysis/blame/blame.h"
#include "user/base/error.h"
#include "user/views/report/chart.h"

#define REPORT_PLOTTED_MAX 12

/* As in struct reading. Each is weighted so that its mean is the ratio of the totals. */
enum track {
	TRACK_DEGRADATION,
	TRACK_WAIT_SLOWDOWN,
	TRACK_THROTTLED,
	TRACK_COST,
	TRACK_CPUS,
	TRACK_KINDS,
};

struct report_section {
	const struct blame *blame;
	int64_t cpu_ns;
	double wait_p99, wait_max;   /* In seconds; NAN if unknown. */
	enum baseline_kind baseline; /* The last that it had. */
	struct mean means[TRACK_KINDS];
};

struct section_plots {
	struct chart tracks[TRACK_KINDS], culprit_cpus;
};

struct report_data {
	struct span span;
	size_t intervals;
	double seconds;
	double lost_seconds, stolen_seconds; /* NAN if unknown. */
	struct chart running, waiting;       /* The host's, in CPUs. */
	struct blame *blames;
	struct report_section *sections; /* The most harmed first, then the busiest. */
	size_t count;
	struct section_plots plots[REPORT_PLOTTED_MAX]; /* Of the first sections. */
	size_t plotted;
};

/* Follows the tenants that match the glob, which stay the reader's. Free *out even after an error.
 */
int report_data_read(struct trace_reader *reader, struct span span,
		     const struct baselines *baselines, const char *glob, struct report_data **out,
		     struct error *error);
void report_data_free(struct report_data *data); /* Accepts NULL. */
