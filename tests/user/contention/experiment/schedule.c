/* The schedule and the estimator together, on an imagined host whose true degradation is known. */
#include "user/contention/experiment/schedule.h"

#include <math.h>

#include "models/random.h"
#include "tests/support/support.h"
#include "user/base/clock.h"
#include "user/stats/trials.h"

#define NEIGHBOURS 8
#define TRIAL_NS (140 * NS_PER_MS)
#define DEGRADATION 0.25

struct host {
	struct ct_random random;
	double slowness; /* A logarithm, which wanders over a factor of 3. */
	double trend;
};

static double noise(struct host *host, double scale)
{
	return scale * (ct_random_unit(&host->random) - ct_random_unit(&host->random));
}

/* The log cost of the next phase. One in 20 is hit by a burst that up to doubles it. */
static double phase(struct host *host, double scale)
{
	const bool burst = ct_random_below(&host->random, 20) == 0;

	host->slowness += host->trend + noise(host, 0.05);
	if (host->slowness < 0 || host->slowness > log(3))
		host->trend = host->slowness < 0 ? 0.01 : -0.01;
	return host->slowness + noise(host, scale) +
	       (burst ? log(2) * ct_random_unit(&host->random) : 0);
}

/* The last neighbour makes the subject four times as noisy as the others do. */
static void simulate(uint64_t seed, int64_t budget_ns, struct trials trials[NEIGHBOURS])
{
	struct schedule schedule = { .count = NEIGHBOURS, .budget_ns = budget_ns };
	struct host host = { { seed }, 0.5, 0.01 };
	double first, together, last = NAN;
	struct trial trial;

	memset(trials, 0, NEIGHBOURS * sizeof(*trials));
	while (schedule_next(&schedule, &trial)) {
		struct trials *own = &trials[trial.neighbour];

		first = trial.shares_first ? last : phase(&host, 0.15);
		together = phase(&host, trial.neighbour == NEIGHBOURS - 1 ? 0.6 : 0.15) +
			   log1p(DEGRADATION);
		last = phase(&host, 0.15);
		own->log_ratios[own->count++] = together - (trial.subject_first ? first : last);
		schedule_report(&schedule, TRIAL_NS, trials_spread(own));
	}
	cr_assert_eq(schedule_progress(&schedule), 1);
}

static void expect_honest(int64_t budget_ns)
{
	const int runs = 500, count = runs * NEIGHBOURS;
	struct trials trials[NEIGHBOURS];
	double covered = 0, bias = 0;

	for (int seed = 0; seed < runs; seed++) {
		simulate(seed, budget_ns, trials);
		for (size_t i = 0; i < NEIGHBOURS; i++) {
			const struct measurement result = trials_estimate(&trials[i]);

			covered += result.low <= DEGRADATION && DEGRADATION <= result.high;
			bias += log1p(result.value) - log1p(DEGRADATION);
		}
	}
	cr_log_info("coverage %.4f, bias %+.4f", covered / count, bias / count);
	/* 95%, give or take what 4,000 draws and the steps between ranks allow. */
	cr_expect(covered / count > 0.935 && covered / count < 0.98, "%f", covered / count);
	cr_expect_lt(fabs(bias / count), 0.005);
}

Test(schedule, intervals_hold_the_truth_on_a_drifting_host)
{
	expect_honest(8 * NS_PER_S);
	expect_honest(32 * NS_PER_S);
}

Test(schedule, the_budget_is_kept_and_goes_where_the_noise_is)
{
	struct trials trials[NEIGHBOURS];
	size_t total = 0;

	simulate(1, 200 * TRIAL_NS, trials);
	for (size_t i = 0; i < NEIGHBOURS; i++)
		total += trials[i].count;
	cr_expect_eq(total, 200);
	cr_expect_gt(trials[NEIGHBOURS - 1].count, 2 * trials[0].count);
}

Test(schedule, no_budget_breaks_the_limits)
{
	struct trials trials[NEIGHBOURS];

	simulate(1, 1, trials);
	for (size_t i = 0; i < NEIGHBOURS; i++)
		cr_expect_eq(trials[i].count, TRIALS_MIN);
	simulate(1, 3600 * NS_PER_S, trials);
	for (size_t i = 0; i < NEIGHBOURS; i++)
		cr_expect_eq(trials[i].count, TRIALS_MAX);
}

Test(schedule, one_neighbour_alternates_and_shares_no_phase)
{
	struct schedule schedule = { .count = 1, .budget_ns = 1 };
	struct trial trial;

	for (int i = 0; i < TRIALS_MIN; i++) {
		cr_assert(schedule_next(&schedule, &trial));
		cr_expect_eq(trial.subject_first, i % 2);
		cr_expect_not(trial.shares_first);
		cr_expect_eq(trial.last, i == TRIALS_MIN - 1);
		schedule_report(&schedule, TRIAL_NS, 0);
	}
	cr_expect_not(schedule_next(&schedule, &trial));
}
