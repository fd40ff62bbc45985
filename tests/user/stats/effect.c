/* The series are made with a known slope, and chances are held to the normal distribution's. */
#include "user/stats/effect.h"

#include <math.h>

#include "models/random.h"
#include "tests/support/support.h"

#define RUNS 400

static struct ct_random stream = { 1 };
static struct cost_jumps cost;
static struct load_changes changes;

/* A neighbour of 2 CPUs starts and stops at any instant, in spells of 1 to 4 times this length. The
 * victim has noise, and a new phase about every 50 intervals. */
static void stage(double slope, double spell, double noise, double phases)
{
	float *const load = changes.load;
	double left = spell, level = 0;
	bool busy = false;

	for (size_t at = 0; at < EFFECT_SPAN; at++) {
		load[at] = (float)(2 * (busy ? fmin(left, 1) : fdim(1, left)));
		if (--left < 0) {
			left += spell * (1 + 3 * ct_random_unit(&stream));
			busy = !busy;
		}
		if (!ct_random_below(&stream, 50))
			level = phases * ct_random_unit(&stream);
		cost.log_costs[at] =
			(float)(level + slope * load[at] + noise * ct_random_unit(&stream));
	}
	load_changes_find(&changes);
	cost_jumps_find(&cost);
}

Test(effect, is_exact_without_noise_even_for_short_bursts_and_changes_within_intervals)
{
	for (int spell = 1; spell <= 32; spell *= 2) {
		stage(0.1, spell, 0, 0);
		cr_expect_float_eq(effect_estimate(&cost, &changes).slope.value, 0.1, 1e-5);
		cr_expect_gt(effect_certainty(&cost, &changes), 4, "spells of %d", spell);
	}
}

/* The cost is 1 alone and 3 beside 2 CPUs. So an interval that is half of each does 1/2 + 1/6 units
 * of work, and costs 1.5, where a straight line between the logarithms has 1.73. */
Test(effect, is_not_diluted_by_intervals_that_are_partly_contended)
{
	static const float busy[] = { 0, 0, 0.5F, 1, 1, 0.5F };

	for (size_t at = 0; at < EFFECT_SPAN; at++) {
		changes.load[at] = 2 * busy[at % 6];
		cost.log_costs[at] = -logf(1 - busy[at % 6] + busy[at % 6] / 3);
	}
	load_changes_find(&changes);
	cost_jumps_find(&cost);
	cr_expect_float_eq(exp(2 * effect_estimate(&cost, &changes).slope.value), 3, 0.03);
}

Test(effect, is_unknown_if_the_victim_saw_no_change)
{
	stage(0.1, 15, 0, 0);
	for (size_t at = 0; at < EFFECT_SPAN; at++)
		cost.log_costs[at] = cost.log_cpus[at] = NAN;
	cost_jumps_find(&cost);
	cr_expect(isnan(effect_estimate(&cost, &changes).slope.value));
	cr_expect_eq(effect_certainty(&cost, &changes), 0);
}

/* 2.3% are expected above 2, which is 9 of 400 give or take 3. */
Test(effect, of_an_innocent_is_no_more_certain_than_chance)
{
	for (int spell = 2; spell <= 16; spell *= 8) {
		int above = 0;

		for (int run = 0; run < RUNS; run++) {
			stage(0, spell, 0.1, 1);
			above += effect_certainty(&cost, &changes) > 2;
		}
		cr_expect_leq(above, 18, "%d with spells of %d", above, spell);
	}
}

/* 380 of 400 are expected, give or take 4. */
Test(effect, too_small_to_prove_is_unbiased_and_within_its_interval)
{
	for (int spell = 2; spell <= 128; spell *= 4) {
		double sum = 0;
		int held = 0;

		for (int run = 0; run < RUNS; run++) {
			struct measurement slope;

			stage(0.01, spell, 0.2, spell > 32 ? 0 : 0.5);
			slope = effect_estimate(&cost, &changes).slope;
			sum += slope.value;
			held += slope.low <= 0.01 && 0.01 <= slope.high;
		}
		cr_expect_float_eq(sum / RUNS, 0.01, 0.003, "spells of %d", spell);
		cr_expect_geq(held, 368, "%d with spells of %d", held, spell);
	}
}

/* By hand: 30 intervals have 27 steps, and (3 / 2)^2 / C(27, 2) / 3^2 = 1 / 1404. */
Test(effect, one_clear_start_and_stop_is_unlikely_by_chance_unless_the_cost_steps_elsewhere)
{
	for (int own_step = 0; own_step <= 1; own_step++) {
		for (int at = 0, tick = 30 - EFFECT_SPAN; at < EFFECT_SPAN; at++, tick++) {
			changes.load[at] = tick < 0 ? NAN : (float)(tick >= 10 && tick < 20);
			cost.log_costs[at] =
				0.4F * changes.load[at] + (own_step && tick >= 26 ? 0.15F : 0);
		}
		load_changes_find(&changes);
		cost_jumps_find(&cost);
		cr_expect_float_eq(chance_of_only_steps(&cost, &changes), own_step ? 1 : 1 / 1404.0,
				   1e-9);
	}
}
