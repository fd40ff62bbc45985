/* Expected values are by hand, from the scripts. */
#include <math.h>

#include "tests/user/analysis/blame/stage.h"

#define CPU(number) (1u << (number))

static void throttled(int tick, struct part parts[ACTORS])
{
	parts[VICTIM] =
		(struct part){ .cpus = 0.4, .wait = 0.5, .throttled = 0.3, .cpi = 3 + tick };
}

Test(observer, reads_an_interval_against_the_first_baseline_given)
{
	struct baselines *const baselines = baselines_new();
	struct observer *observer;
	const struct tenant_state *victim;

	baselines_add(baselines, "victim", (struct baseline){ BASELINE_TRACE, 2, 0 });
	baselines_add(baselines, "victim", (struct baseline){ BASELINE_PROFILE, 1, 0 });
	observer = stage_observe(throttled, 1, baselines);
	victim = stage_state(observer, VICTIM);
	cr_expect_eq(victim->baseline.kind, BASELINE_TRACE);
	cr_expect_float_eq(victim->now.degradation, 0.5, 1e-9);
	cr_expect_float_eq(victim->now.wait_slowdown, (0.5 - 0.3) / 0.4, 1e-6);
	cr_expect_float_eq(victim->now.shares[COUNT_THROTTLED_NS], 0.3, 1e-6);
	cr_expect(isnan(victim->now.shares[COUNT_IO_PRESSURE_NS]));
	observer_free(observer);
	baselines_free(baselines);
}

static void comings_and_goings(int tick, struct part parts[ACTORS])
{
	parts[VICTIM].cpus = tick % 7 ? 0 : 1 + tick;
	parts[RIVAL] = (struct part){ .cpus = tick == 1, .places = CPU(1) };
	parts[BYSTANDER] = (struct part){ .cpus = 1, .places = tick == 1 ? CPU(0) : CPU(2) };
}

Test(observer, remembers_one_window)
{
	struct observer *observer = stage_observe(comings_and_goings, HISTORY_WINDOW + 1, NULL);
	const struct tenant_state *victim = stage_state(observer, VICTIM);
	const struct tenant_state *const rival = stage_state(observer, RIVAL);
	struct reading history[HISTORY_WINDOW];

	cr_assert(rival && !rival->sample);
	cr_expect_eq(observer_closeness(observer, victim, rival), CLOSENESS_CACHE);
	cr_expect_eq(observer_closeness(observer, victim, stage_state(observer, BYSTANDER)),
		     CLOSENESS_CPU);
	observer_add(observer, stage_interval(comings_and_goings, HISTORY_WINDOW + 1));
	cr_expect_null(stage_state(observer, RIVAL));
	observer_free(observer);

	observer = stage_observe(comings_and_goings, 300, NULL);
	victim = stage_state(observer, VICTIM);
	cr_expect_eq(observer_closeness(observer, victim, stage_state(observer, BYSTANDER)),
		     CLOSENESS_NONE);
	cr_assert_eq(observer_history(observer, victim, history), HISTORY_WINDOW);
	for (int i = 0, tick = 300 - HISTORY_WINDOW; tick < 300; i++, tick++)
		cr_expect_eq(history[i].cpus, tick % 7 ? 0 : 1 + tick);
	observer_free(observer);
}
