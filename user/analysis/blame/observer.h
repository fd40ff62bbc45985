/* Follows intervals, live or replayed, and knows how each tenant fares and who is to blame. Its
 * memory is bounded by the tenants of its window. */
#pragma once

#include "user/analysis/blame/blame.h"

/* One tenant in one interval. All are fractions, and what is unknown is NAN. */
struct reading {
	double cpus;          /* CPU time over wall time. */
	double wait_slowdown; /* Waiting for a CPU, less its own throttling, over CPU time. */
	/* Each count over the nanoseconds of wall time, a time at most 1; but a level as it is. */
	double shares[COUNT_EVENT];
	double wait_p99;    /* In seconds. */
	double cost;        /* In the header's metric. */
	double degradation; /* What its neighbours add to its cost. */
	double predicted;   /* The degradation that the model expects beside its neighbours. */
	double error; /* Its cost over the predicted, less 1, while that lasts; 0 if it does not. */
	double drift; /* As drift_change() gave it then. */
};

/* How well a tenant's profile and the model describe it. The last that applies is told. */
enum status {
	STATUS_UNKNOWN, /* It has no profile, or too little was measured. */
	STATUS_OK,
	STATUS_EXTRAPOLATED,
	STATUS_PARTIAL, /* Busy neighbours have no profile, and the prediction leaves them out. */
	STATUS_MISPREDICTED,
	STATUS_STALE,
};

/* "ok", "extrapolated", "partial", "mispredicted" or "stale"; NULL for STATUS_UNKNOWN. */
const char *status_name(enum status status);

struct tenant_state {
	const struct tenant *tenant;
	const struct sample *sample; /* In the latest interval; or NULL. */
	struct reading now;
	struct baseline baseline;
	enum status status;
	struct observed_tenant *observed; /* The observer's own. */
};

struct observer;

/* Both are borrowed until observer_free(); baselines may be NULL. */
struct observer *observer_new(const struct trace_header *header, const struct baselines *baselines);
void observer_free(struct observer *observer); /* Accepts NULL. */

/* Copies what it needs. Whatever the calls below gave is void afterwards. */
void observer_add(struct observer *observer, const struct interval *interval);

/* By rising id. */
const struct tenant_state *observer_states(const struct observer *observer, size_t *count);

/* The tenant's readings, oldest first and ending with the latest interval. Returns how many. */
size_t observer_history(const struct observer *observer, const struct tenant_state *state,
			struct reading history[HISTORY_WINDOW]);

/* The verdict on the present, with the episodes that led up to it. */
const struct blame *observer_blame(const struct observer *observer,
				   const struct tenant_state *state);

/* Whether the two ran on one CPU, or under one cache, within the window. */
enum closeness {
	CLOSENESS_NONE,
	CLOSENESS_CACHE,
	CLOSENESS_CPU,
};

enum closeness observer_closeness(const struct observer *observer, const struct tenant_state *a,
				  const struct tenant_state *b);
