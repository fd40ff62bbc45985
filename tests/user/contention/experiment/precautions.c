/* Expected verdicts are by hand, from the times and counts of each made-up interval. */
#include "user/contention/experiment/precautions.h"

#include <errno.h>

#include "tests/support/support.h"
#include "user/base/clock.h"
#include "user/contention/experiment/bystanders.h"

/* Of a second. */
struct usage {
	int64_t cpu_ms, wait_ms;
	double cpi; /* 0 is unknown. */
};

static int second(struct bystanders *bystanders, struct usage usage, bool stressed)
{
	static const struct tenant tenant = { .id = 7, .name = "db" };
	struct sample sample = {
		.tenant = &tenant,
		.counts = { [COUNT_CPU_NS] = usage.cpu_ms * NS_PER_MS,
			    [COUNT_WAIT_NS] = usage.wait_ms * NS_PER_MS,
			    [COUNT_CYCLES] = usage.cpi ? (int64_t)(1000 * usage.cpi) : UNKNOWN,
			    [COUNT_INSTRUCTIONS] = usage.cpi ? 1000 : UNKNOWN },
	};
	const struct interval interval = { .duration_ns = NS_PER_S,
					   .samples = &sample,
					   .sample_count = 1 };

	return bystanders_check(bystanders, &interval, stressed, ERROR);
}

/* The round in which the experiment is stopped, or 0. It is stressed in every so many rounds. */
static int stopped_in(struct usage calm, struct usage stressed, int every, uint32_t exempt)
{
	const struct precautions defaults = PRECAUTION_DEFAULTS;
	struct bystanders *bystanders = &(struct bystanders){ .limit = defaults.bystander_limit };
	int stopped = 0;

	bystanders_exempt(bystanders, exempt);
	for (int round = 1; !stopped && round <= 10; round++) {
		cr_assert_eq(second(bystanders, calm, false), 0);
		if (second(bystanders, round % every ? calm : stressed, true) == -ECANCELED)
			stopped = round;
	}
	bystanders_release(bystanders);
	return stopped;
}

Test(precautions, waiting_and_cpi_add_up_to_the_limit)
{
	const struct usage calm = { 1000, 0, 1 };

	cr_expect_eq(stopped_in(calm, (struct usage){ 1000, 0, 1.3 }, 1, 9), 2);
	cr_expect_eq(stopped_in(calm, (struct usage){ 750, 250, 0 }, 1, 9), 2);
	cr_expect_eq(stopped_in(calm, (struct usage){ 1000, 0, 1.15 }, 1, 9), 0);
	cr_expect_eq(stopped_in(calm, (struct usage){ 900, 100, 1 }, 1, 9), 0);
	cr_expect_eq(stopped_in(calm, (struct usage){ 900, 100, 1.15 }, 1, 9), 2, "1.15 / 0.9");
}

Test(precautions, bursts_sleepers_and_the_measured_stop_nothing)
{
	const struct usage calm = { 1000, 0, 1 }, halved = { 500, 500, 1 };

	cr_expect_eq(stopped_in(calm, halved, 2, 9), 0);
	cr_expect_eq(stopped_in(calm, halved, 1, 7), 0);
	cr_expect_eq(stopped_in((struct usage){ 1, 0, 1 }, (struct usage){ 1, 20, 5 }, 1, 9), 0);
}

Test(precautions, more_than_the_free_memory_is_refused)
{
	const struct precautions allowed = { .allow_stress = true };
	struct disturbance disturbance = { .memory_bytes = UINT64_C(1) << 60, .node = -1 };

	cr_expect_eq(precautions_review(&allowed, &disturbance, ERROR), -ENOMEM);
	disturbance.memory_bytes = 4096;
	cr_expect_eq(precautions_review(&allowed, &disturbance, ERROR), 0);
}
