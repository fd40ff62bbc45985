/* An experiment on commands: it starts and stops them and the stressors in cgroups of their own, on
 * CPUs of its choice. */
#pragma once

#include "user/contention/experiment/experiment.h"

/* A command, or all stressors, as a tenant. */
struct owned_tenant {
	struct tenant tenant;
	struct subgroup *subgroup;
	char *const *command; /* NULL for the stressors. */
	const char *directory;
	int64_t work; /* Done since the last interval. */
};

/* It must not move. */
struct command_experiment {
	struct experiment base;
	struct cpu_layout layout;
	struct profile *const *profiles; /* Of the commands in pairs and mixes. */
	size_t profile_count;
	struct fingerprint fingerprint; /* Of the command that is profiled. */
	bool saves_in_steps;            /* What is finished outlasts an interruption. */

	struct owned_tenant **members; /* By rising id, as the samples of an interval are. */
	size_t member_count;
	struct interval interval; /* Has room for a sample of each. */

	struct stressor_group *group;
	struct child *stressor_process;
	uint64_t operations; /* Of the stressors, at the end of the last interval. */
};

/* Notes what the participants will share. Close it even if this fails. */
int command_experiment_open(const struct experiment_options *options,
			    struct command_experiment *experiment, struct error *error);

/* Nothing runs on. Returns as experiment_close() does. */
int command_experiment_close(struct command_experiment *experiment, int err);

/* Fails if a file that the profile's command names has been edited since. */
int command_experiment_check_program(const struct command_experiment *experiment,
				     const struct profile *profile);

/* Call it once the commands have proved to run, so that a mistyped one replaces no trace. A
 * profile will record command and directory, which may be NULL. */
int command_experiment_begin(struct command_experiment *experiment, char *const *command,
			     const char *directory);

/* The experiments of Cheng et al.: a workload beside the stressors (Eq. 3 and 4), and workloads
 * beside each other (Eq. 2). */

/* Profiles a command that runs in the current directory, unless the store has that profile. Only
 * force replaces one. The caller frees *out. */
int command_measure_profile(struct command_experiment *experiment, const char *name,
			    char *const *command, struct profile **out);

/* Measures the missing pairs among the named profiles, or among all if none is named. *out gets
 * all of their pairs, for pairs_free() even after an error. The width must be 1. */
int command_measure_pairs(struct command_experiment *experiment, char *const *names,
			  size_t name_count, struct pair **out, size_t *count);

/* Measures a profiled workload beside two or more others at once, unless that is saved. Their names
 * have commas between them. */
int command_measure_mix(struct command_experiment *experiment, const char *victim,
			const char *aggressors, struct measurement *pd);
