/* Expected values are by hand, from the scripts. */
#include <math.h>
#include <stdio.h>

#include "tests/user/analysis/blame/stage.h"
#include "user/analysis/blame/judge.h"

#define CPU(number) (1u << (number))

static double degradation_after(script *play, int ticks)
{
	struct observer *const observer = stage_observe(play, ticks, NULL);
	const double degradation = stage_state(observer, VICTIM)->now.degradation;

	observer_free(observer);
	return degradation;
}

/* "unharmed", "unclear", or the culprit's name. */
static const char *verdict_after(script *play, int ticks, struct baseline given)
{
	static char text[32];
	struct baselines *const baselines = baselines_new();
	struct observer *observer;
	const struct blame *blame;

	if (given.kind)
		baselines_add(baselines, "victim", given);
	observer = stage_observe(play, ticks, baselines);
	blame = observer_blame(observer, stage_state(observer, VICTIM));
	snprintf(text, sizeof(text), "%s",
		 blame_culprit(blame) ? blame_culprit(blame)->name : verdict_name(blame->verdict));
	observer_free(observer);
	baselines_free(baselines);
	return text;
}

static uint64_t rival_places = CPU(1);

/* The rival adds half to the victim's cost for 20 intervals in 40. The victim's own cost doubles at
 * 110, and the bystander works in spells of 17. */
static void spells(int tick, struct part parts[ACTORS])
{
	const bool contended = tick / 20 % 2;

	parts[VICTIM] =
		(struct part){ .cpus = 1, .cpi = (tick < 110 ? 1 : 2) * (contended ? 1.5 : 1) };
	parts[RIVAL] = (struct part){ .cpus = contended, .places = rival_places };
	parts[BYSTANDER] = (struct part){ .cpus = tick / 17 % 2, .places = CPU(1) };
}

Test(degradation, is_the_rivals_effect_whatever_the_victims_phase)
{
	cr_expect_float_eq(degradation_after(spells, 115), 0.5, 1e-3);
	cr_expect_eq(degradation_after(spells, 135), 0);
	cr_expect_float_eq(degradation_after(spells, 155), 0.5, 1e-3);
	cr_expect_str_eq(verdict_after(spells, 155, (struct baseline){ 0 }), "rival");
}

Test(degradation, needs_a_shared_cache)
{
	rival_places = CPU(2);
	cr_expect_eq(degradation_after(spells, 155), 0);
}

static void rival_first(int tick, struct part parts[ACTORS])
{
	parts[VICTIM] = (struct part){ .cpus = 1, .cpi = tick < 40 ? 3 : 2 };
	parts[RIVAL] = (struct part){ .cpus = tick < 40, .places = CPU(1) };
}

Test(degradation, revises_the_past_when_a_rival_stops)
{
	struct observer *const observer = stage_observe(rival_first, 50, NULL);
	const struct tenant_state *const victim = stage_state(observer, VICTIM);
	struct reading history[HISTORY_WINDOW];

	cr_assert_eq(observer_history(observer, victim, history), 50);
	cr_expect_float_eq(history[0].degradation, 0.5, 1e-4);
	cr_expect_eq(history[49].degradation, 0);
	cr_expect_eq(victim->baseline.kind, BASELINE_LEARNED);
	cr_expect_float_eq(victim->baseline.cost, 2, 1e-4);
	observer_free(observer);
}

static uint64_t seed;

static void long_and_noisy(int tick, struct part parts[ACTORS])
{
	const double noise = 0.93 + draw(&seed, 141) / 1000.0;

	parts[VICTIM] = (struct part){ .cpus = 1, .cpi = (tick < 40 ? 1 : 1.5) * noise };
	parts[RIVAL] = (struct part){ .cpus = tick >= 40, .places = CPU(1) };
}

Test(degradation, outlasts_the_start_that_proved_it)
{
	for (int run = 1; run <= 3; run++) {
		seed = run;
		cr_expect_float_eq(degradation_after(long_and_noisy, 700), 0.5, 0.12);
	}
}

/* A phase of the victim's begins just as the rival starts, and ends by itself. */
static void coincidence(int tick, struct part parts[ACTORS])
{
	parts[VICTIM] = (struct part){ .cpus = 1, .cpi = tick >= 40 && tick < 60 ? 2 : 1 };
	parts[RIVAL] = (struct part){ .cpus = tick >= 40, .places = CPU(1) };
}

Test(degradation, is_taken_back_if_the_cost_falls_while_the_rival_stays)
{
	cr_expect_float_eq(degradation_after(coincidence, 55), 1, 1e-4);
	cr_expect_eq(degradation_after(coincidence, 90), 0);
}

/* Waves of requests reach both. The victim does four times the work in them, at twice the cost. */
static void common_demand(int tick, struct part parts[ACTORS])
{
	const bool wave = tick / 20 % 2;

	parts[VICTIM] = (struct part){ .cpus = wave ? 0.8 : 0.1, .cpi = wave ? 2 : 1 };
	parts[RIVAL] = (struct part){ .cpus = wave, .places = CPU(1) };
}

Test(degradation, is_not_a_cost_that_rises_with_the_victims_own_work)
{
	cr_expect_eq(degradation_after(common_demand, 195), 0);
}

static double cost_beside_rival;

static void steady_rival(int tick, struct part parts[ACTORS])
{
	parts[VICTIM] = (struct part){ .cpus = 1, .cpi = cost_beside_rival };
	parts[RIVAL] = (struct part){ .cpus = 0.5, .places = CPU(1) };
	parts[BYSTANDER] = (struct part){ .cpus = tick / 17 % 2 * 2, .places = CPU(1) };
}

Test(degradation, blames_who_never_rests_only_beyond_the_baselines_own_phases)
{
	const struct baseline given = { BASELINE_TRACE, .cost = 1, .costly_phase = 1.5 };

	cost_beside_rival = 2;
	cr_expect_str_eq(verdict_after(steady_rival, 60, given), "rival");
	cr_expect_str_eq(verdict_after(steady_rival, 60, (struct baseline){ 0 }), "unharmed");
	cost_beside_rival = 1.5;
	cr_expect_str_eq(verdict_after(steady_rival, 60, given), "unharmed");
}

static double rival_effect;

/* The rival starts and stops in the middle of an interval. */
static void ragged_spells(int tick, struct part parts[ACTORS])
{
	const double busy = tick % 15 ? tick / 15 % 2 : tick ? 0.5 : 0;

	parts[VICTIM] = (struct part){ .cpus = 1, .cpi = pow(1 + rival_effect, busy) };
	parts[RIVAL] = (struct part){ .cpus = busy, .places = CPU(1) };
}

static void expect_size(double effect, enum verdict verdict)
{
	struct judge *const judge = judge_new(&stage_header, NULL, JUDGE_ALL);
	struct blame *blames;
	size_t count;

	rival_effect = effect;
	for (int tick = 0; tick < 200; tick++)
		judge_add(judge, stage_interval(ragged_spells, tick));
	blames = judge_all(judge, "victim", &count);
	cr_assert_eq(count, 1);
	cr_expect_eq(blames->verdict, verdict);
	cr_expect_float_eq(blames->degradation.value, effect, effect / 100);
	blames_free(blames, count);
	judge_free(judge);
}

Test(degradation, has_the_size_of_the_time_that_the_rival_ran)
{
	expect_size(1, VERDICT_NEIGHBOUR);
}

Test(degradation, has_a_size_even_if_it_is_too_small_to_harm)
{
	expect_size(0.06, VERDICT_UNHARMED);
}
