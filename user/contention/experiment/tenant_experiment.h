/* An experiment on running tenants. It is opened, then planned, and unless that was a dry run begun
 * and run. */
#pragma once

#include "user/base/error.h"
#include "user/contention/experiment/bystanders.h"
#include "user/contention/experiment/experiment.h"
#include "user/contention/experiment/precautions.h"
#include "user/contention/experiment/stressor_groups.h"

#define TENANT_TARGETS_MAX 256

/* A tenant to measure, and how it counts its work, if it does. */
struct tenant_target {
	const char *tenant; /* A name, a glob, or a cgroup's path. */
	const char *work_file, *work_command;
};

/* All is borrowed until tenant_experiment_close(). */
struct tenant_experiment_options {
	struct experiment_options common;
	struct precautions precautions;
	bool allow_pause;
	struct tenant_target targets[TENANT_TARGETS_MAX];
	size_t target_count;
};

/* It must not move. */
struct tenant_experiment {
	struct experiment base;
	struct tenant_experiment_options options;
	struct interval *survey;                           /* Until tenant_experiment_begin(). */
	struct running_tenant tenants[TENANT_TARGETS_MAX]; /* By target. */
	size_t tenant_count;
	struct tenant_layout layout; /* The caller chooses it, if there are to be stressors. */

	int64_t phase_ns; /* The least that a phase lasts. */
	int64_t pause_limit_ns;
	/* By tenant: in how many phases in a row its count of work has stood still. */
	unsigned barren_phases[TENANT_TARGETS_MAX];
	struct stressor_groups groups;
	struct bystanders bystanders;
	bool real_time; /* This process has taken real-time priority. */
};

/* Finds the tenants, and disturbs nobody. Call tenant_experiment_close() even if it fails. */
int tenant_experiment_open(const struct tenant_experiment_options *options,
			   struct tenant_experiment *experiment, struct error *error);

/* Before the plan, adds a tenant of the survey as running_tenant_find() chooses it. */
int tenant_experiment_add(struct tenant_experiment *experiment, const char *glob, uint32_t id);

/* Returns err, or else an error in finishing the trace. */
int tenant_experiment_close(struct tenant_experiment *experiment, int err);

/* Shows and checks what so many series, each with so many neighbours, would disturb. */
int tenant_experiment_plan(struct tenant_experiment *experiment, size_t series_count,
			   size_t neighbour_count);

/* The same for one profile, once the layout is chosen. Only force lets it replace another. */
int tenant_experiment_plan_profile(struct tenant_experiment *experiment, const char *name);

int tenant_experiment_begin(struct tenant_experiment *experiment);
