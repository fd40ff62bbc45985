/* The experiments of Cheng et al.: a workload beside the stressors (Eq. 3 and 4), and workloads
 * beside each other (Eq. 2). */
#pragma once

#include "user/contention/experiment/command_experiment.h"

/* Profiles a command that runs in the current directory, unless the store has that profile. Only
 * force replaces one. The caller frees *out. */
int measure_profile(struct lab *lab, const char *name, char *const *command, struct profile **out);

/* Measures the missing pairs among the named profiles, or among all if none is named. *out gets
 * all of their pairs, for pairs_free(). The lab's width must be 1. */
int measure_pairs(struct lab *lab, char *const *names, size_t name_count, struct pair **out,
		  size_t *count);

/* Measures a profiled workload beside two or more others at once, unless that is saved. Their names
 * have commas between them. */
int measure_mix(struct lab *lab, const char *victim, const char *aggressors,
		struct measurement *pd);
