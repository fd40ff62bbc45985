#include "user/analysis/blame/degradation.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "user/base/memory.h"

/* The chance that one fit proves the effect of any innocent neighbour. A span is fitted many times
 * over, and the aim is that under 1% of tenants ever accuse one. */
#define FALSE_PROOF_CHANCE 0.001

/* The chance is shared among the spans that have been watched, up to about a day of seconds. */
#define SPANS_MAX 200

/* A proven effect stays while it passes an ordinary test, so that it does not come and go. */
#define CERTAINTY_TO_KEEP 2.0

/* A sole change must stand out from so many intervals for each neighbour that changes, since each
 * of them could meet a change of phase by chance. */
#define SOLE_INTERVALS_EACH 10
#define SOLE_INTERVALS_MIN 20
#define SOLE_INTERVALS_MAX 80

#define EFFECTS_MAX 4

/* Of the effects two intervals away. No jitter of a load falls so far. */
#define RESTING_SHARE 0.5

/* A cost is compared with a given baseline over so many intervals, so that short phases even out.
 * It must pass the costly phases by a margin, as those differ a little from run to run. */
#define STRETCH 100
#define PHASE_MARGIN 1.05

struct proven_effect {
	uint64_t key;
	struct load_effect effect;
	float least_cpus, most_cpus; /* The loads that were seen. Nothing is known beyond them. */
};

struct degradation {
	struct baseline given, learned;
	float log_costs[EFFECT_SPAN], log_cpus[EFFECT_SPAN]; /* Rings, by tick. */
	size_t end;      /* It last ran just before that tick. */
	size_t fitted;   /* The survey that it was last fitted to. */
	uint64_t places; /* Where it has run since. */

	/* The latest intervals, if it ran in them but its count of work did not move. */
	size_t uncounted_intervals;
	float uncounted_activity;

	struct proven_effect effects[EFFECTS_MAX];
	size_t effect_count;

	/* For a given baseline: by tick, the excess over it in the stretch that ends there. */
	double excesses[HISTORY_WINDOW];
	struct steady_load steady[SUSPECTS_MAX];
	size_t steady_count;
};

struct degradation *degradation_new(struct baseline given)
{
	struct degradation *const degradation = xcalloc(1, sizeof(*degradation));

	degradation->given = given;
	degradation->learned.cost = NAN;
	for (size_t i = 0; i < EFFECT_SPAN; i++)
		degradation->log_costs[i] = degradation->log_cpus[i] = NAN;
	return degradation;
}

void degradation_free(struct degradation *degradation)
{
	free(degradation);
}

static bool is_telling(const struct point *point)
{
	return point->cost > 0 && point->activity >= ACTIVITY_MIN;
}

static bool is_uncounted(const struct point *point)
{
	return isnan(point->cost) && point->shares[COUNT_WORK] == 0 &&
	       point->activity >= ACTIVITY_MIN;
}

/* A count of work may move less often than intervals pass. All that it spans then get one cost. */
static void add_cost(struct degradation *degradation, const struct point *point, size_t tick)
{
	for (; degradation->end <= tick; degradation->end++) {
		degradation->log_costs[degradation->end % EFFECT_SPAN] = NAN;
		degradation->log_cpus[degradation->end % EFFECT_SPAN] = NAN;
		degradation->excesses[degradation->end % HISTORY_WINDOW] = NAN;
	}
	if (is_uncounted(point) && degradation->uncounted_intervals < HISTORY_WINDOW) {
		degradation->uncounted_intervals++;
		degradation->uncounted_activity += point->activity;
		return;
	}
	if (is_telling(point)) {
		const size_t intervals = degradation->uncounted_intervals + 1;
		const float activity = degradation->uncounted_activity + point->activity;

		for (size_t ago = 0; ago < intervals; ago++) {
			degradation->log_costs[(tick - ago) % EFFECT_SPAN] =
				(float)log(point->cost * (activity / point->activity));
			degradation->log_cpus[(tick - ago) % EFFECT_SPAN] =
				logf(activity / (float)intervals);
		}
	}
	degradation->uncounted_intervals = 0;
	degradation->uncounted_activity = 0;
}

/* One victim's effects, while they are found anew. */
struct effects_fit {
	struct cost_jumps cost; /* Less the effects that have been taken out. */
	const struct changing_load *candidates[CHANGING_MAX];
	size_t count;
	double false_chance; /* For each candidate. */
	struct proven_effect effects[EFFECTS_MAX];
	size_t effect_count;
};

static struct proven_effect *find_effect(struct proven_effect *effects, size_t count, uint64_t key)
{
	for (size_t i = 0; i < count; i++)
		if (effects[i].key == key)
			return &effects[i];
	return NULL;
}

static void take_out(struct effects_fit *fit, const struct changing_load *load, double slope)
{
	for (size_t at = 0; at < EFFECT_SPAN; at++) {
		fit->cost.log_costs[at] -= (float)slope * load->changes.load[at];
		fit->cost.log_cpus[at] -= (float)slope * load->changes.load[at];
	}
	cost_jumps_find(&fit->cost);
}

static bool is_certain(const struct effects_fit *fit, double certainty)
{
	return certainty > CERTAINTY_TO_KEEP && erfc(certainty / M_SQRT2) / 2 < fit->false_chance;
}

static bool is_proven(const struct effects_fit *fit, const struct load_changes *changes,
		      double certainty)
{
	const double intervals =
		fmax(SOLE_INTERVALS_MIN,
		     fmin(SOLE_INTERVALS_EACH * (double)fit->count, SOLE_INTERVALS_MAX));

	if (changes->count == 1)
		return sole_change_stands_out(&fit->cost, changes, (size_t)intervals) &&
		       sole_change_lasts(&fit->cost, changes);
	return is_certain(fit, certainty) ||
	       (certainty > CERTAINTY_TO_KEEP &&
		chance_of_only_steps(&fit->cost, changes) < fit->false_chance);
}

/* Whether the span speaks against an effect that was proven: by a much smaller slope, or by failing
 * to show it in about as many changes. */
static bool is_refuted(const struct effects_fit *fit, const struct load_changes *changes,
		       double certainty, const struct load_effect *known)
{
	const struct load_effect now = effect_estimate(&fit->cost, changes);

	if (!now.changes)
		return false;
	if (now.weight < known->weight / 2)
		return now.slope.high < known->slope.low && certainty < CERTAINTY_TO_KEEP;
	if (changes->count == 1 && known->changes == 1)
		return !sole_change_lasts(&fit->cost, changes);
	return certainty < CERTAINTY_TO_KEEP || (now.slope.low <= 0 && !is_certain(fit, certainty));
}

/* The surest candidate that has an effect and is not in the fit yet; or NULL. It forgets the known
 * effects that are refuted. */
static const struct changing_load *next_cause(struct degradation *degradation,
					      const struct effects_fit *fit)
{
	const struct changing_load *surest = NULL;
	double greatest = -INFINITY;

	for (size_t i = 0; i < fit->count; i++) {
		const struct changing_load *const load = fit->candidates[i];
		const struct proven_effect *known;
		double certainty;

		if (!load)
			continue;
		known = find_effect(degradation->effects, degradation->effect_count, load->key);
		certainty = effect_certainty(&fit->cost, &load->changes);
		if (certainty > greatest &&
		    (known ? !is_refuted(fit, &load->changes, certainty, &known->effect)
			   : is_proven(fit, &load->changes, certainty))) {
			greatest = certainty;
			surest = load;
		}
	}
	return surest;
}

/* A known effect keeps its size unless the span knows it about as well, or differs. */
static struct proven_effect estimate(struct degradation *degradation, const struct effects_fit *fit,
				     const struct changing_load *load)
{
	const struct proven_effect *const known =
		find_effect(degradation->effects, degradation->effect_count, load->key);
	const struct load_effect now = effect_estimate(&fit->cost, &load->changes);

	if (known && now.weight < known->effect.weight / 2 &&
	    !(now.slope.low > known->effect.slope.high || now.slope.high < known->effect.slope.low))
		return *known;
	return (struct proven_effect){ load->key, now, load->least, load->most };
}

static bool is_candidate(const struct effects_fit *fit, uint64_t key)
{
	for (size_t i = 0; i < fit->count; i++)
		if (fit->candidates[i] && fit->candidates[i]->key == key)
			return true;
	return false;
}

/* Takes the surest cause out of the cost, then looks for the next in what is left. So a bystander
 * that happened to change with the culprit is not blamed, and a lesser culprit is not hidden. */
static void find_effects(struct degradation *degradation, struct effects_fit *fit)
{
	const struct changing_load *load;

	cost_jumps_find(&fit->cost);
	while (fit->effect_count < EFFECTS_MAX && (load = next_cause(degradation, fit))) {
		const struct proven_effect found = estimate(degradation, fit, load);

		for (size_t i = 0; i < fit->count; i++)
			if (fit->candidates[i] == load)
				fit->candidates[i] = NULL;
		if (found.effect.slope.value > 0) {
			fit->effects[fit->effect_count++] = found;
			take_out(fit, load, found.effect.slope.value);
		}
	}
	/* A neighbour that has not changed for a whole span has given no reason to forget it. */
	for (size_t i = 0; i < degradation->effect_count && fit->effect_count < EFFECTS_MAX; i++)
		if (!is_candidate(fit, degradation->effects[i].key) &&
		    !find_effect(fit->effects, fit->effect_count, degradation->effects[i].key))
			fit->effects[fit->effect_count++] = degradation->effects[i];
	memcpy(degradation->effects, fit->effects, sizeof(fit->effects));
	degradation->effect_count = fit->effect_count;
}

static void refit(struct degradation *degradation, const struct loads *loads, uint64_t own_key,
		  uint64_t near)
{
	const double spans = fmin(1 + (double)loads->surveyed / EFFECT_SPAN, SPANS_MAX);
	const size_t overwritten = degradation->end - loads->surveyed;
	struct effects_fit fit = { 0 };

	degradation->steady_count = 0;
	for (size_t i = 0; i < loads->steady_count && degradation->steady_count < SUSPECTS_MAX; i++)
		if (loads->steady[i].key != own_key && loads->steady[i].places & near)
			degradation->steady[degradation->steady_count++] = loads->steady[i];
	for (size_t i = 0; i < loads->changing_count; i++)
		if (loads->changing[i].key != own_key && loads->changing[i].places & near)
			fit.candidates[fit.count++] = &loads->changing[i];
	if (!fit.count)
		return;
	fit.false_chance = FALSE_PROOF_CHANCE / (double)fit.count / spans;
	for (size_t at = 0; at < EFFECT_SPAN; at++) {
		const size_t slot = (loads->surveyed + at) % EFFECT_SPAN;

		fit.cost.log_costs[at] = at < overwritten ? NAN : degradation->log_costs[slot];
		fit.cost.log_cpus[at] = at < overwritten ? NAN : degradation->log_cpus[slot];
	}
	find_effects(degradation, &fit);
}

/* The sum of the effects at a tick, as logarithms. With a loss, each is also a part of it. */
static struct measurement sum_effects(const struct degradation *degradation,
				      const struct history *history, uint64_t near, size_t tick,
				      struct loss *loss)
{
	double sum = 0, reach = 0;

	for (size_t i = 0; i < degradation->effect_count; i++) {
		const struct proven_effect *const proven = &degradation->effects[i];
		const struct neighbour *const neighbour = history_neighbour(history, proven->key);
		const struct measurement slope = proven->effect.slope;
		double cpus;

		if (!neighbour || !neighbour_at(neighbour, tick, near))
			continue;
		cpus = fdim(fmin(neighbour_at(neighbour, tick, UINT64_MAX), proven->most_cpus),
			    proven->least_cpus);
		if (cpus < ACTIVITY_MIN)
			continue;
		sum += slope.value * cpus;
		reach = hypot(reach, (slope.high - slope.value) * cpus);
		if (loss)
			loss_add_part(loss, neighbour, slope.value * cpus);
	}
	return (struct measurement){ sum, sum - reach, sum + reach };
}

/* The logarithm of the latest stretch's cost over the given one, less the known effects. It is 0 if
 * a phase of the victim's own could explain it, or a few costly intervals do. */
static double excess_over_given(const struct degradation *degradation,
				const struct history *history, const struct timeline *victim,
				uint64_t near)
{
	const struct baseline given = degradation->given;
	double spent = 0, work = 0;
	size_t count = 0, above = 0;

	for (size_t ago = 1; ago <= STRETCH && ago <= history->ticks; ago++) {
		const size_t tick = history->ticks - ago;
		const struct point *const point = timeline_at(victim, tick);
		double cost = point->cost;

		if (!is_telling(point))
			continue;
		if (degradation->effect_count)
			cost /= exp(sum_effects(degradation, history, near, tick, NULL).value);
		spent += point->activity;
		work += point->activity / cost;
		above += cost > given.cost;
		count++;
	}
	if (4 * above < 3 * count || !(spent / work > PHASE_MARGIN * given.costly_phase))
		return 0;
	return fmax(log(spent / work / given.cost), 0);
}

void degradation_learn(struct degradation *degradation, const struct history *history,
		       const struct timeline *victim, const struct loads *loads)
{
	const size_t tick = history->ticks - 1;
	const struct point *const now = timeline_at(victim, tick);
	uint64_t near;

	if (!degradation->end)
		degradation->end = tick;
	add_cost(degradation, now, tick);
	degradation->places |= now->places;
	near = caches_reach(&history->caches, degradation->places);
	if (degradation->given.kind)
		degradation->excesses[tick % HISTORY_WINDOW] =
			excess_over_given(degradation, history, victim, near);
	if (!is_telling(now))
		return;
	if (degradation->fitted != loads->surveyed) {
		refit(degradation, loads, victim->as_neighbour->key, near);
		degradation->fitted = loads->surveyed;
		degradation->places = 0;
	}
	degradation->learned = (struct baseline){
		.kind = BASELINE_LEARNED,
		.cost = exp(degradation->log_costs[tick % EFFECT_SPAN] -
			    sum_effects(degradation, history, near, tick, NULL).value),
	};
}

struct baseline degradation_baseline(const struct degradation *degradation)
{
	return degradation->given.kind ? degradation->given : degradation->learned;
}

double degradation_cost_alone(const struct degradation *degradation)
{
	if (degradation->given.kind)
		return degradation->given.cost;
	return degradation->steady_count ? NAN : degradation->learned.cost;
}

/* From the stretch that has the tick in its middle, or else from the one that ends with it. */
static double excess_around(const struct degradation *degradation, size_t tick)
{
	const size_t end =
		tick + STRETCH / 2 < degradation->end ? tick + STRETCH / 2 : degradation->end - 1;
	const double excess = degradation->excesses[end % HISTORY_WINDOW];

	return isnan(excess) ? degradation->excesses[tick % HISTORY_WINDOW] : excess;
}

/* No change can show the effect of a neighbour that never rests, so those share the excess. */
static void blame_the_steady(const struct degradation *degradation, const struct history *history,
			     double excess, struct loss *loss)
{
	const double signal = loss->signal + excess;
	double cpus = 0;

	if (excess > loss->signal)
		loss->proof = PROOF_PRESENCE;
	for (size_t i = 0; i < degradation->steady_count; i++)
		cpus += degradation->steady[i].cpus;
	for (size_t i = 0; i < degradation->steady_count; i++) {
		const struct steady_load *const steady = &degradation->steady[i];
		const struct neighbour *const neighbour = history_neighbour(history, steady->key);

		if (neighbour)
			loss_add_part(loss, neighbour, excess * steady->cpus / cpus);
	}
	loss->signal = signal;
}

/* If the neighbours started or stopped within an interval, its effects are a part of those in the
 * interval on their busy side. Otherwise they are whole. */
static struct measurement whole_effects(const struct degradation *degradation,
					const struct history *history, uint64_t near, size_t tick,
					struct measurement own)
{
	struct measurement before, after, busy;

	if (tick == history_start(history))
		return own;
	before = sum_effects(degradation, history, near, tick - 1, NULL);
	after = sum_effects(degradation, history, near, tick + 1, NULL);
	busy = before.value > after.value ? before : after;
	return busy.value > own.value &&
			       fmin(before.value, after.value) < RESTING_SHARE * busy.value
		       ? busy
		       : own;
}

static struct measurement degradation_of(struct measurement logarithm)
{
	return (struct measurement){ expm1(logarithm.value), expm1(logarithm.low),
				     expm1(logarithm.high) };
}

void degradation_at(const struct degradation *degradation, const struct history *history,
		    const struct timeline *victim, size_t tick, struct loss *loss)
{
	const struct point *const point = timeline_at(victim, tick);
	const uint64_t near = caches_reach(&history->caches, point->places);
	const double excess = excess_around(degradation, tick);
	struct measurement sum;

	loss->degradation = (struct measurement){ NAN, NAN, NAN };
	if (!is_telling(point) && !(is_uncounted(point) && degradation->learned.kind))
		return;
	loss->proof = PROOF_TIMING;
	sum = sum_effects(degradation, history, near, tick, loss);
	if (excess > 0) {
		sum = (struct measurement){ sum.value + excess, NAN, NAN };
		blame_the_steady(degradation, history, excess, loss);
	}
	loss->degradation = degradation_of(sum);
	loss->while_busy =
		excess > 0 || !sum.value
			? loss->degradation
			: degradation_of(whole_effects(degradation, history, near, tick, sum));
}
