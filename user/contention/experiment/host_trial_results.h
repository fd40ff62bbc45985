/* Turns trials of several tenants at once into one profile: the VM_mix of Cheng et al., section
 * 4.3. Its intensity is the stressors' slowdown, and its sensitivity that of one member. */
#pragma once

#include "user/base/error.h"
#include "user/contention/experiment/stressor.h"
#include "user/contention/profiles/profile.h"
#include "user/stats/trials.h"
#include "user/trace/interval.h"

/* The caller provides the slowdowns, zeroed. */
struct host_trial_results {
	enum metric metric;
	size_t member_count;
	struct trials (*slowdowns)[STRESSOR_COUNT]; /* Of each member, and then of the stressors. */
};

/* Each array has a sample for each member, and then one for the stressor. Whoever has no cost in
 * either is left out of this trial. */
void host_trial_results_add(struct host_trial_results *results, enum stressor stressor,
			    const struct sample *alone, const struct sample *together);

/* How far the trials with this stressor scatter, for it and the least steady member together. */
double host_trial_results_spread(const struct host_trial_results *results, enum stressor stressor);

/* A member's mean degradation under the stressors; NAN if it has no trial with one of them. */
double host_trial_results_sensitivity(const struct host_trial_results *results, size_t member);

/* Adds the probes of the most sensitive member, and gives its index. Fails if no member, or not
 * every stressor, was measured. */
int host_trial_results_conclude(const struct host_trial_results *results, struct profile *profile,
				size_t *member, struct error *error);
