/* All rests on one assumption: busier neighbours never make a tenant cheaper. So a rise is its own
 * if they are no busier than they were, and a fall if they are no calmer. */
#include "user/analysis/blame/drift.h"

#include <math.h>
#include <stdlib.h>

#include "models/stats.h"
#include "user/base/memory.h"

/* A factor of 1.2 either way: twice the degradation that counts as harm. */
#define TOLERANCE log(1.2)

#define QUIET_CPUS 0.25
#define NEIGHBOURS_SLACK 0.1

double neighbours_slack(double neighbours)
{
	return fmax(QUIET_CPUS, NEIGHBOURS_SLACK * neighbours);
}

/* NAN if it is past the tolerance in a way that the neighbours may explain. */
static double deviation_from(struct drift_point then, struct drift_point now)
{
	const double deviation = log(now.cost / then.cost);
	const double busier = now.neighbours - then.neighbours;
	const double slack = neighbours_slack(then.neighbours);

	return fabs(deviation) > TOLERANCE && (deviation > 0 ? busier : -busier) > slack
		       ? NAN
		       : deviation;
}

static void settle(struct drift *drift, struct drift_point now)
{
	double costs[DRIFT_SETTLING], neighbours[DRIFT_SETTLING];

	*APPEND(drift->first, drift->first_count) = now;
	if (drift->first_count < DRIFT_SETTLING)
		return;
	for (size_t i = 0; i < DRIFT_SETTLING; i++) {
		costs[i] = drift->first[i].cost;
		neighbours[i] = drift->first[i].neighbours;
	}
	drift->usual = (struct drift_point){ ct_median(costs, DRIFT_SETTLING),
					     ct_median(neighbours, DRIFT_SETTLING) };
	free(drift->first);
	drift->first = NULL;
}

void drift_add(struct drift *drift, struct drift_point now, double alone)
{
	double deviation = deviation_from((struct drift_point){ .cost = alone }, now);

	if (drift->first_count < DRIFT_SETTLING) {
		/* What contradicts the profile may be from before it was measured. */
		if (!(fabs(deviation) > TOLERANCE))
			settle(drift, now);
	} else if (isnan(deviation)) {
		deviation = deviation_from(drift->usual, now);
		/* A fall towards the cost alone does not speak against that cost. */
		if (!isnan(alone) && deviation < 0)
			deviation = 0;
	}
	if (!isnan(deviation))
		lasting_add(&drift->change, deviation, TOLERANCE);
}

void drift_release(struct drift *drift)
{
	free(drift->first);
}

double drift_change(const struct drift *drift)
{
	return expm1(lasting_deviation(&drift->change));
}
