/* Expected values are by hand, from the scripts. */
#include <math.h>

#include "tests/user/analysis/blame/stage.h"

#define CPU(number) (1u << (number))

static double degradation_after(script *play, int ticks)
{
	struct observer *const observer = stage_observe(play, ticks, NULL);
	const double degradation = stage_state(observer, VICTIM)->now.degradation;

	observer_free(observer);
	return degradation;
}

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

	baselines_add(baselines, "victim", (struct baseline){ BASELINE_TRACE, 2 });
	baselines_add(baselines, "victim", (struct baseline){ BASELINE_PROFILE, 1 });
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

/* The rival adds half to the victim's cost from 10 to 30. The victim's own cost doubles at 5, and
 * again at 20. */
static void phases(int tick, struct part parts[ACTORS])
{
	const bool contended = tick >= 10 && tick < 30;
	const double own = tick < 5 ? 1 : tick < 20 ? 2 : 4;

	parts[VICTIM] = (struct part){ .cpus = 1, .cpi = own * (contended ? 1.5 : 1) };
	parts[RIVAL] = (struct part){ .cpus = contended, .places = CPU(1) };
}

Test(observer, a_change_of_phase_is_not_degradation)
{
	cr_expect(isnan(degradation_after(phases, 2)));
	for (int tick = 2; tick < 35; tick++)
		cr_expect_float_eq(degradation_after(phases, tick + 1),
				   tick >= 10 && tick < 30 ? 0.5 : 0, 1e-6, "at %d", tick);
}

static void rival_first(int tick, struct part parts[ACTORS])
{
	parts[VICTIM] = (struct part){ .cpus = 1, .cpi = tick < 20 ? 3 : 2 };
	parts[RIVAL] = (struct part){ .cpus = tick < 20, .places = CPU(1) };
}

Test(observer, has_no_baseline_until_a_rival_stops_and_then_revises_the_past)
{
	struct observer *const observer = stage_observe(rival_first, 25, NULL);
	const struct tenant_state *const victim = stage_state(observer, VICTIM);
	struct reading history[HISTORY_WINDOW];

	cr_expect(isnan(degradation_after(rival_first, 20)));
	cr_assert_eq(observer_history(observer, victim, history), 25);
	cr_expect_float_eq(history[0].degradation, 0.5, 1e-6);
	cr_expect_float_eq(history[24].degradation, 0, 1e-6);
	cr_expect_eq(victim->baseline.kind, BASELINE_LEARNED);
	cr_expect_float_eq(victim->baseline.cost, 2, 1e-6);
	observer_free(observer);
}

static uint64_t seed;

static void long_and_noisy(int tick, struct part parts[ACTORS])
{
	const double noise = 0.93 + draw(&seed, 141) / 1000.0;

	parts[VICTIM] = (struct part){ .cpus = 1, .cpi = tick < 10 ? 1 : 1.5 * noise };
	parts[RIVAL] = (struct part){ .cpus = tick >= 10, .places = CPU(1) };
}

Test(observer, noise_does_not_wear_a_long_degradation_away)
{
	for (int run = 0; run < 10; run++) {
		seed = run + 1;
		cr_expect_float_eq(degradation_after(long_and_noisy, 3000), 0.5, 0.25);
	}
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
