/* The experiments of Cheng et al.: a workload beside the stressors (Eq. 3 and 4), and workloads
 * beside each other (Eq. 2). */
#pragma once

#include "user/contention/experiment/command_experiment.h"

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
