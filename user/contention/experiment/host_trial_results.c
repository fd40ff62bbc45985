#include "user/contention/experiment/host_trial_results.h"

#include <math.h>

void host_trial_results_add(struct host_trial_results *results, enum stressor stressor,
			    const struct sample *alone, const struct sample *together)
{
	for (size_t i = 0; i <= results->member_count; i++) {
		struct trials *const trials = &results->slowdowns[i][stressor];
		const double log_ratio = log(sample_cost(&together[i], results->metric) /
					     sample_cost(&alone[i], results->metric));

		if (isfinite(log_ratio) && trials->count < TRIALS_MAX)
			trials->log_ratios[trials->count++] = log_ratio;
	}
}

double host_trial_results_spread(const struct host_trial_results *results, enum stressor stressor)
{
	double widest = 0;

	for (size_t i = 0; i < results->member_count; i++)
		widest = fmax(widest, trials_spread(&results->slowdowns[i][stressor]));
	return hypot(widest, trials_spread(&results->slowdowns[results->member_count][stressor]));
}

double host_trial_results_sensitivity(const struct host_trial_results *results, size_t member)
{
	double sum = 0;

	for (enum stressor i = 0; i < STRESSOR_COUNT; i++)
		sum += trials_estimate(&results->slowdowns[member][i]).value;
	return sum / STRESSOR_COUNT;
}

static void add_probes(struct profile *profile, const char *prefix,
		       const struct trials slowdowns[STRESSOR_COUNT])
{
	for (enum stressor i = 0; i < STRESSOR_COUNT; i++)
		profile_add_probe(profile, prefix, stressor_name(i),
				  trials_estimate(&slowdowns[i]));
}

/* One whole member is chosen. The worst value under each stressor would be a workload that does
 * not exist, and would collect everybody's noise. */
int host_trial_results_conclude(const struct host_trial_results *results, struct profile *profile,
				size_t *member, struct error *error)
{
	double highest = -INFINITY;

	for (size_t i = 0; i < results->member_count; i++) {
		const double sensitivity = host_trial_results_sensitivity(results, i);

		if (sensitivity > highest) {
			highest = sensitivity;
			*member = i;
		}
	}
	if (isinf(highest) || isnan(host_trial_results_sensitivity(results, results->member_count)))
		return fail(error, -ENODATA,
			    "no tenant was counted in full beside every stressor; measure "
			    "while they are busy");
	add_probes(profile, SENSITIVITY_PREFIX, results->slowdowns[*member]);
	add_probes(profile, INTENSITY_PREFIX, results->slowdowns[results->member_count]);
	return 0;
}
