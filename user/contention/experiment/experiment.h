/* An experiment of alternating phases. Its intervals go to the trial results, which save profiles
 * and pairs in the store, and to a trace. Those on commands and on running tenants each begin with
 * a struct experiment, and differ in how they run a phase. */
#pragma once

#include "user/contention/experiment/cpu_layout.h"
#include "user/contention/experiment/phase.h"
#include "user/contention/experiment/replay.h"
#include "user/contention/experiment/series.h"
#include "user/monitor/monitor.h"

/* Its strings are borrowed until experiment_close(). */
struct experiment_options {
	const char *store;   /* As store_open() takes it. */
	const char *trace;   /* Or NULL. */
	bool force;          /* Measures again what is saved, and replaces the trace. */
	bool force_counters; /* As in struct counter_options. */
	struct cpu_layout_request layout;
	int64_t budget_ns; /* For one profile, or one pair. */
	int64_t limit_ns;  /* For one run of a workload. */
};

/* Each context is the experiment. */
struct experiment_kind {
	int (*run_phase)(void *context, const struct participant pair[2], enum sides sides);
	int (*end_trial)(void *context); /* May be NULL. */
	/* Marks the profile of one participant, or the pair of two, as whole. */
	int (*finish)(void *context, const struct participant *participants, size_t count);
	void (*begin_pair)(void *context, const struct participant pair[2]); /* May be NULL. */
	/* Pairs that are measured together share phases, but an interruption loses them all. */
	size_t pairs_at_once;
};

struct experiment {
	const struct experiment_kind *kind;
	struct error *error;
	struct experiment_options options;
	struct topology topology;
	struct sandbox *sandbox;
	struct monitor *monitor;
	struct trace_header header; /* The monitor's, but never without a metric. */
	struct store *store;
	struct conditions conditions; /* The kind sets the sharing. */
	struct trial_results results; /* From experiment_begin() on. */
	struct trace_writer *trace;
	int phase_count;
	struct participant (*pairs)[2]; /* To be measured. */
	size_t pair_count, pairs_done;
};

/* Once the kind, the error, the options and the topology are set. A dry run makes no file. */
int experiment_open(struct experiment *experiment, bool watched_only, bool dry_run);

/* Call it even if opening failed. Returns err, or else an error in finishing the trace. */
int experiment_close(struct experiment *experiment, int err);

/* Profiles are comparable only if they met the same stressors, so the first one fixes the sizes:
 * those of the store, or else measured on that CPU and saved. */
int experiment_working_sets(const struct experiment *experiment, int cpu,
			    struct working_sets *sets);

/* Starts the results and the trace. The setup has what only the kind knows: the width and on. */
int experiment_begin(struct experiment *experiment, struct trial_results_setup setup);

/* Of the next phase. The caller frees it. */
char *experiment_next_label(struct experiment *experiment, const struct participant *participants,
			    size_t count, bool finished);

int experiment_record(struct experiment *experiment, const struct interval *interval);

/* Measures and saves the subject's profile. The stressors are like the pattern. */
int experiment_run_profile(struct experiment *experiment, struct participant subject,
			   struct participant pattern);

/* Returns 1 if the store has both directions of the pair. */
int experiment_load_pair(const struct experiment *experiment, const struct participant pair[2],
			 struct measurement pd[2]);

/* Lists the pair to be measured and returns 1, unless it is saved and not forced. */
int experiment_want_pair(struct experiment *experiment, const struct participant pair[2]);

/* Measures and saves the listed pairs. Consecutive ones of one subject may share a series. */
int experiment_run_pairs(struct experiment *experiment);

/* Appends that direction of a pair, if it is saved. */
int experiment_collect_pair(const struct experiment *experiment, const char *victim,
			    const char *aggressor, struct pair **pairs, size_t *count);
