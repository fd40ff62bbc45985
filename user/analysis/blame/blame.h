/* Who slows a tenant down. Disks and networks are not attributed. */
#pragma once

#include "user/analysis/blame/baseline.h"
#include "user/base/error.h"

enum verdict {
	VERDICT_UNHARMED,
	VERDICT_NEIGHBOUR, /* The first suspect. */
	VERDICT_OWN_LIMIT,
	VERDICT_UNCLEAR,
};

/* "unharmed", "neighbour", "own-limit" or "unclear". */
const char *verdict_name(enum verdict verdict);

enum harm {
	HARM_WAIT,  /* Waiting while others ran. */
	HARM_COST,  /* Degradation. */
	HARM_LIMIT, /* Being throttled. */
	HARM_QUEUE, /* Waiting for longer than others ran. */
	HARM_KINDS,
};

/* "wait", "degradation", "throttling" or "queueing". */
const char *harm_name(enum harm harm);

struct suspect {
	const struct tenant *tenant;
	double score;               /* From -1 to 1: how well its activity explains the harm. */
	double cpus_bad, cpus_good; /* Its use of CPU in the victim's bad and other intervals. */
	double activity_bad; /* The part of that near the victim; a guess without CPU time. */
	bool shares_cpu;     /* Otherwise only a cache. */
	bool steady; /* The harm hardly ceased, so the score is its share of the activity nearby. */
	bool remembered; /* Its score and cpus_good are from when the harm began. */
};

#define SUSPECTS_MAX 5

struct blame {
	const struct tenant *victim;
	enum verdict verdict;
	enum harm harm; /* That which the verdict is about, and which makes an interval bad. */
	double lost;    /* To that harm, in intervals' worth of the victim's time. */
	enum baseline_kind baseline;
	size_t intervals, bad_intervals;
	/* Over the bad intervals, as in struct reading; NAN is unknown. */
	double degradation, wait_slowdown, throttled;
	struct suspect suspects[SUSPECTS_MAX]; /* The likeliest first. */
	size_t suspect_count;
};

/* One line on the verdict and its evidence. Names are not yet escaped. The caller frees it. */
char *blame_text(const struct blame *blame);

/* The most harmed first. */
void blames_sort(struct blame *blames, size_t count);

/* Judges the tenants that match the glob over this span of a trace, the most harmed first. The
 * caller frees *out, whose tenants are the reader's. */
int blame_trace(struct trace_reader *reader, struct span span, const struct baselines *baselines,
		const char *glob, struct blame **out, size_t *count, struct error *error);
