#include "user/contention/experiment/host_trial_results.h"

#include <math.h>
#include <stdlib.h>

#include "user/base/error.h"
#include "user/base/memory.h"
#include "user/stats/trials.h"

struct host_tally {
	enum metric metric;
	size_t member_count;
	struct trials (*slowdowns)[STRESSOR_COUNT]; /* Of each member, and then of the stressors. */
};

struct host_tally *host_tally_new(size_t member_count, enum metric metric)
{
	struct host_tally *const tally = xcalloc(1, sizeof(*tally));

	tally->metric = metric;
	tally->member_count = member_count;
	tally->slowdowns = xcalloc(member_count + 1, sizeof(*tally->slowdowns));
	return tally;
}

void host_tally_free(struct host_tally *tally)
{
	free(tally->slowdowns);
	free(tally);
}

void host_tally_add(struct host_tally *tally, enum stressor stressor, const struct sample *alone,
		    const struct sample *together)
{
	for (size_t i = 0; i <= tally->member_count; i++) {
		struct trials *const trials = &tally->slowdowns[i][stressor];
		const double log_ratio = log(sample_cost(&together[i], tally->metric) /
					     sample_cost(&alone[i], tally->metric));

		if (isfinite(log_ratio) && trials->count < TRIALS_MAX)
			trials->log_ratios[trials->count++] = log_ratio;
	}
}

double host_tally_spread(const struct host_tally *tally, enum stressor stressor)
{
	double widest = 0;

	for (size_t i = 0; i < tally->member_count; i++)
		widest = fmax(widest, trials_spread(&tally->slowdowns[i][stressor]));
	return hypot(widest, trials_spread(&tally->slowdowns[tally->member_count][stressor]));
}

double host_tally_sensitivity(const struct host_tally *tally, size_t member)
{
	double sum = 0;

	for (enum stressor i = 0; i < STRESSOR_COUNT; i++)
		sum += trials_estimate(&tally->slowdowns[member][i]).value;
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
int host_tally_conclude(const struct host_tally *tally, struct profile *profile, size_t *member,
			struct error *error)
{
	double highest = -INFINITY;

	for (size_t i = 0; i < tally->member_count; i++) {
		const double sensitivity = host_tally_sensitivity(tally, i);

		if (sensitivity > highest) {
			highest = sensitivity;
			*member = i;
		}
	}
	if (isinf(highest) || isnan(host_tally_sensitivity(tally, tally->member_count)))
		return fail(error, -ENODATA,
			    "no tenant was counted in full beside every stressor; measure "
			    "while they are busy");
	add_probes(profile, SENSITIVITY_PREFIX, tally->slowdowns[*member]);
	add_probes(profile, INTENSITY_PREFIX, tally->slowdowns[tally->member_count]);
	return 0;
}
