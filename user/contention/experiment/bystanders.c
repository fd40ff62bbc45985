#include "user/contention/experiment/bystanders.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "user/base/clock.h"
#include "user/base/compare.h"
#include "user/base/memory.h"

/* A verdict needs this much time of each kind, and the experiment stops at the second in a row:
 * one alone may be a burst of the bystander's own. */
#define WINDOW_NS (300 * NS_PER_MS)
#define STRIKES_MAX 2
#define CPI_EVIDENCE_NS (30 * NS_PER_MS) /* Less CPU time is mostly the cost of waking up. */

struct bystander {
	uint32_t id;
	char *name;
	bool exempt;
	unsigned strikes;
	struct sample sums[2]; /* In this window: calm, and stressed. */
};

void bystanders_release(struct bystanders *bystanders)
{
	for (size_t i = 0; i < bystanders->count; i++)
		free(bystanders->all[i].name);
	free(bystanders->all);
}

static int compare_id(const void *id, const void *bystander)
{
	return COMPARE(*(const uint32_t *)id, ((const struct bystander *)bystander)->id);
}

static struct bystander *bystander_of(struct bystanders *bystanders, uint32_t id)
{
	const size_t at = lower_bound(&id, bystanders->all, bystanders->count,
				      sizeof(*bystanders->all), compare_id);

	if (at == bystanders->count || bystanders->all[at].id != id)
		INSERT(bystanders->all, bystanders->count, at)->id = id;
	return &bystanders->all[at];
}

void bystanders_exempt(struct bystanders *bystanders, uint32_t tenant_id)
{
	bystander_of(bystanders, tenant_id)->exempt = true;
}

/* The share of its time in which it was not kept waiting for a CPU. Sleep counts as its own time,
 * so that a daemon that wakes rarely cannot stop an experiment. */
static double unhindered(const struct sample *sum, int64_t spent_ns)
{
	const int64_t wait_ns = MAX(sum->counts[COUNT_WAIT_NS], 0);

	return 1 - (double)wait_ns / (double)MAX(spent_ns, sum->counts[COUNT_CPU_NS] + wait_ns);
}

static double suffering(const struct bystander *bystander, const int64_t spent_ns[2])
{
	const struct sample *calm = &bystander->sums[0], *stressed = &bystander->sums[1];
	double cost = sample_cost(stressed, METRIC_CPI) / sample_cost(calm, METRIC_CPI);

	if (isnan(cost) ||
	    MIN(calm->counts[COUNT_CPU_NS], stressed->counts[COUNT_CPU_NS]) < CPI_EVIDENCE_NS)
		cost = 1;
	return cost * unhindered(calm, spent_ns[0]) / unhindered(stressed, spent_ns[1]) - 1;
}

static int close_window(struct bystanders *bystanders, struct error *error)
{
	for (size_t i = 0; i < bystanders->count; i++) {
		struct bystander *it = &bystanders->all[i];
		const double degradation = suffering(it, bystanders->spent_ns);

		it->strikes = !it->exempt && degradation > bystanders->limit ? it->strikes + 1 : 0;
		if (it->strikes == STRIKES_MAX)
			return fail(error, -ECANCELED,
				    "stopped: the bystander %s was slowed by %.0f%%, past the "
				    "limit of %g%%; try at a quieter time, or raise %s",
				    it->name, 100 * degradation, 100 * bystanders->limit,
				    setting_name(error, SETTING_BYSTANDER_LIMIT));
		it->sums[0] = it->sums[1] = (struct sample){ 0 };
	}
	bystanders->spent_ns[0] = bystanders->spent_ns[1] = 0;
	return 0;
}

int bystanders_check(struct bystanders *bystanders, const struct interval *interval, bool stressed,
		     struct error *error)
{
	for (size_t i = 0; i < interval->sample_count; i++) {
		const struct sample *sample = &interval->samples[i];
		struct bystander *bystander = bystander_of(bystanders, sample->tenant->id);

		if (!bystander->name)
			bystander->name = xstrdup(sample->tenant->name);
		sample_add(&bystander->sums[stressed], sample);
	}
	bystanders->spent_ns[stressed] += interval->duration_ns;
	if (MIN(bystanders->spent_ns[0], bystanders->spent_ns[1]) < WINDOW_NS)
		return 0;
	return close_window(bystanders, error);
}
