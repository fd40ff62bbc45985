/* What live experiments share: the seats, the rig, the store and the trace. Results go to the
 * store, and progress to stderr. */
#pragma once

#include "user/base/error.h"
#include "user/contention/experiment/command_phases.h"
#include "user/contention/experiment/cpu_layout.h"
#include "user/contention/experiment/replay.h"

/* Its strings are borrowed until lab_close(). */
struct lab_options {
	const char *store;   /* As store_open() takes it. */
	const char *trace;   /* Or NULL. */
	bool force;          /* Measures again what is saved, and replaces the trace. */
	bool force_counters; /* As in struct counter_options. */
	struct seating_request seating;
	int64_t budget_ns; /* For one profile, or one pair. */
	int64_t limit_ns;  /* For one run of a workload. */
};

/* It serves one experiment, and must not move. */
struct lab {
	struct error *error;
	struct lab_options options;
	struct topology topology;
	struct seating seating;
	struct conditions conditions;
	struct store *store;
	struct rig *rig;
	struct tally *tally;
	struct trace_writer *trace;
	struct profile *const *profiles; /* For the tally; set them before lab_begin(). */
	size_t profile_count;
	struct fingerprint fingerprint; /* Of the command that is profiled. */
	bool saves_in_steps;            /* What is finished outlasts an interruption. */
};

/* Says what the parties will share. Call lab_close() even if it fails. */
int lab_open(const struct lab_options *options, struct lab *lab, struct error *error);

/* Returns err, or else an error in finishing the trace. */
int lab_close(struct lab *lab, int err);

/* Fails if a file that the profile's command names has been edited since. */
int lab_check_program(const struct lab *lab, const struct profile *profile);

/* Starts the tally and the trace. Call it once the workloads have proved to run, so that a mistyped
 * one replaces no trace. A profile will record command and directory, which may be NULL. */
int lab_begin(struct lab *lab, char *const *command, const char *directory);

/* Profiles are comparable only if they met the same stressors, so the first one fixes the sizes:
 * those of the store, or else measured on that CPU and saved. */
int lab_working_sets(struct store *store, const struct topology *topology, int cpu,
		     struct working_sets *sets, struct error *error);

/* A subject and the neighbours that it meets in turn. */
struct series {
	struct player subject;
	const struct player *neighbours;
	size_t neighbour_count; /* At most STRESSOR_COUNT. */
	int64_t budget_ns;      /* For them all. */
	/* Called with the subject and a neighbour after their last trial; may be NULL. */
	int (*finished)(void *context, const struct player pair[2], struct error *error);
	void *context;
};

int lab_run(struct lab *lab, const struct series *series);
