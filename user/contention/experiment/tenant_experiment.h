/* An experiment on running tenants: what a lab is to commands. Its steps are, in order,
 * visit_open(), visit_plan(), and unless that was a dry run visit_begin() and visit_run(). */
#pragma once

#include "user/base/error.h"
#include "user/contention/experiment/bystanders.h"
#include "user/contention/experiment/command_experiment.h"
#include "user/contention/experiment/precautions.h"
#include "user/contention/experiment/stressor_groups.h"

#define VISIT_TARGETS_MAX 256

/* A tenant to measure, and how it counts its work, if it does. */
struct visit_target {
	const char *tenant; /* A name, a glob, or a cgroup's path. */
	const char *work_file, *work_command;
};

/* All is borrowed until visit_close(). */
struct visit_options {
	struct lab_options lab;
	struct precautions precautions;
	bool allow_pause;
	enum format format; /* Of a dry run. */
	struct visit_target targets[VISIT_TARGETS_MAX];
	size_t target_count;
};

/* It must not move. */
struct visit {
	struct error *error;
	struct visit_options options;
	struct topology topology;
	struct sandbox *sandbox;
	struct monitor *monitor;
	struct trace_header header; /* The monitor's, but never without a metric. */
	struct store *store;
	struct interval *survey;                      /* Until visit_begin(). */
	struct resident residents[VISIT_TARGETS_MAX]; /* By target. */
	size_t resident_count;
	struct conditions conditions; /* The caller sets the sharing... */
	struct posting posting;       /* ...and this, if there are to be stressors. */

	int64_t phase_ns; /* The least that a phase lasts. */
	int64_t pause_limit_ns;
	int phase_count;
	/* By resident: in how many phases in a row its count of work has stood still. */
	unsigned barren_phases[VISIT_TARGETS_MAX];
	struct pickets *pickets;
	struct bystanders *bystanders;
	struct tally *tally;
	struct trace_writer *trace;
};

/* A resident, or else a stressor, under its name in the results. */
struct actor {
	const char *name;
	const struct resident *resident;
	enum stressor stressor;
};

/* Finds the tenants, and disturbs nobody. Call visit_close() even if it fails. */
int visit_open(const struct visit_options *options, struct visit *visit, struct error *error);

/* Before visit_plan(), adds a tenant of the survey as resident_find() chooses it. */
int visit_add_resident(struct visit *visit, const char *glob, uint32_t id);

/* Returns err, or else an error in finishing the trace. */
int visit_close(struct visit *visit, int err);

/* Shows and checks what so many series, each with so many neighbours, would disturb. */
int visit_plan(struct visit *visit, size_t series_count, size_t neighbour_count);

/* The same for one profile, once the posting is chosen. Only force lets it replace another. */
int visit_plan_profile(struct visit *visit, const char *name);

int visit_begin(struct visit *visit);

/* One series. Then marks the profile, or the pair if the neighbour is a resident, as whole. */
int visit_run(struct visit *visit, const struct actor *subject, const struct actor *neighbours,
	      size_t neighbour_count);

/* One phase, outside the tally and the trace, of all residents or none, and of a stressor unless it
 * is STRESSOR_IDLE. samples has a place for each resident and then the stressor; those of whoever
 * takes part are set. */
int visit_play_all(struct visit *visit, bool residents, enum stressor stressor,
		   struct sample *samples);
