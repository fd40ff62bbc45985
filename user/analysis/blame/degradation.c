#include "user/analysis/blame/degradation.h"

#include <math.h>
#include <stdlib.h>

#include "user/base/memory.h"
#include "user/stats/effect.h"

#define STEP 2 /* Differences skip the interval in which a change falls. */
#define CHANGE_MIN 0.1
#define ACTIVITY_MIN 0.05 /* Below it, a cost is mostly that of waking up with cold caches. */
#define CANDIDATES_MAX 48
#define GIVEN_WEIGHT 0.1

struct effect_of_neighbour {
	uint64_t key;
	struct effect_sums effect;
};

struct degradation {
	struct baseline given, learned;
	struct noise noise;
	double excess; /* The logarithm of the cost over the given one, less the effects. */
	struct effect_of_neighbour *candidates;
	size_t count;
};

struct changes changes_of(const struct history *history)
{
	const size_t tick = history->ticks - 1;
	struct changes changes = { 0 };

	for (size_t i = 0; history->metric && tick >= STEP && i < history->neighbour_count; i++) {
		const struct neighbour *const neighbour = history->neighbours[i];
		const double size = fabs(neighbour_at(neighbour, tick, UINT64_MAX) -
					 neighbour_at(neighbour, tick - STEP, UINT64_MAX));
		size_t at = changes.count;

		if (size < CHANGE_MIN || (at == CHANGES_MAX && changes.items[--at].size >= size))
			continue;
		changes.count += changes.count < CHANGES_MAX;
		for (; at && changes.items[at - 1].size < size; at--)
			changes.items[at] = changes.items[at - 1];
		changes.items[at] = (struct change){ neighbour, size };
	}
	return changes;
}

struct degradation *degradation_new(struct baseline given)
{
	struct degradation *const degradation = xcalloc(1, sizeof(*degradation));

	degradation->given = given;
	degradation->learned.cost = degradation->excess = NAN;
	return degradation;
}

void degradation_free(struct degradation *degradation)
{
	if (degradation)
		free(degradation->candidates);
	free(degradation);
}

static bool is_telling(const struct point *point)
{
	return point->cost > 0 && point->activity >= ACTIVITY_MIN;
}

static struct effect_sums *effect_of(struct degradation *degradation, uint64_t key)
{
	struct effect_of_neighbour *weakest = degradation->candidates;

	for (size_t i = 0; i < degradation->count; i++) {
		if (degradation->candidates[i].key == key)
			return &degradation->candidates[i].effect;
		if (degradation->candidates[i].effect.score < weakest->effect.score)
			weakest = &degradation->candidates[i];
	}
	if (degradation->count < CANDIDATES_MAX)
		weakest = APPEND(degradation->candidates, degradation->count);
	*weakest = (struct effect_of_neighbour){ .key = key };
	return &weakest->effect;
}

/* The sum of the proven effects, as logarithms. */
static struct measurement add_effects(const struct degradation *degradation,
				      const struct history *history, uint64_t near, size_t tick,
				      struct loss *loss)
{
	struct measurement sum = { 0 };

	for (size_t i = 0; i < degradation->count; i++) {
		const struct effect_of_neighbour *const candidate = &degradation->candidates[i];
		const struct neighbour *neighbour;
		struct measurement slope;
		double activity;

		if (!effect_is_proven(&candidate->effect, &degradation->noise) ||
		    !(neighbour = history_neighbour(history, candidate->key)))
			continue;
		slope = effect_slope(&candidate->effect, &degradation->noise);
		activity = neighbour_at(neighbour, tick, near);
		sum.value += slope.value * activity;
		sum.low += slope.low * activity;
		sum.high += slope.high * activity;
		loss_add_part(loss, neighbour, slope.value * activity);
	}
	return sum;
}

void degradation_learn(struct degradation *degradation, const struct history *history,
		       const struct timeline *victim, const struct changes *changes)
{
	const size_t tick = history->ticks - 1;
	const struct point *const now = timeline_at(victim, tick);
	const uint64_t near = caches_reach(&history->caches, now->places);
	struct loss loss = { 0 };
	double own, rise;

	if (!is_telling(now))
		return;
	own = now->cost / exp(add_effects(degradation, history, near, tick, &loss).value);
	degradation->learned = (struct baseline){ BASELINE_LEARNED, own };
	rise = log(own / degradation->given.cost);
	degradation->excess =
		isnan(degradation->excess)
			? rise
			: degradation->excess + GIVEN_WEIGHT * (rise - degradation->excess);
	if (tick < STEP || !is_telling(timeline_at(victim, tick - STEP)))
		return;
	rise = log(now->cost / timeline_at(victim, tick - STEP)->cost);
	for (size_t i = 0; i < changes->count; i++) {
		const struct neighbour *const neighbour = changes->items[i].neighbour;

		if (neighbour != victim->as_neighbour)
			effect_add(effect_of(degradation, neighbour->key), &degradation->noise,
				   neighbour_at(neighbour, tick, near) -
					   neighbour_at(neighbour, tick - STEP, near),
				   rise);
	}
	noise_add(&degradation->noise, rise);
}

struct baseline degradation_baseline(const struct degradation *degradation)
{
	return degradation->given.kind ? degradation->given : degradation->learned;
}

void degradation_at(const struct degradation *degradation, const struct history *history,
		    const struct timeline *victim, size_t tick, struct loss *loss)
{
	const struct point *const point = timeline_at(victim, tick);
	const uint64_t near = caches_reach(&history->caches, point->places);
	struct measurement sum;

	loss->degradation = (struct measurement){ NAN, NAN, NAN };
	if (!is_telling(point))
		return;
	loss->proof = PROOF_TIMING;
	sum = add_effects(degradation, history, near, tick, loss);
	if (!loss->part_count && degradation->excess > 0) {
		sum = (struct measurement){ log(point->cost / degradation->given.cost), NAN, NAN };
		loss->proof = PROOF_PRESENCE;
		for (size_t i = 0; sum.value > 0 && i < history->neighbour_count; i++)
			if (history->neighbours[i] != victim->as_neighbour)
				loss_add_part(loss, history->neighbours[i],
					      neighbour_at(history->neighbours[i], tick, near));
	}
	loss->degradation =
		(struct measurement){ expm1(sum.value), expm1(sum.low), expm1(sum.high) };
}
