#include "user/analysis/blame/loads.h"

#include <math.h>
#include <stdlib.h>

#include "user/base/compare.h"
#include "user/base/memory.h"

/* After each survey every victim is fitted again. Surveys are spaced so that an interval pays for
 * about this many fits, but no answer is older than the longest period. */
#define FITS_PER_INTERVAL 6
#define PERIOD_MIN 2
#define PERIOD_MAX 40

/* Of those that the history has forgotten: some may only rest, but most are gone. */
#define RESTING_MAX 64

struct load_ring {
	uint64_t key;
	uint64_t places, earlier_places; /* In this turn of the ring, and in the last. */
	size_t end;                      /* It last ran just before that tick. */
	float cpus[EFFECT_SPAN];
	float least, range, steady; /* As of the latest survey. */
};

static int compare_key(const void *key, const void *item)
{
	return COMPARE(*(const uint64_t *)key, (*(struct load_ring *const *)item)->key);
}

static void add_neighbour(struct loads *loads, const struct neighbour *neighbour, size_t tick)
{
	const size_t at = lower_bound(&neighbour->key, loads->rings, loads->ring_count,
				      sizeof(struct load_ring *), compare_key);
	const float cpus = neighbour->activity[tick % HISTORY_WINDOW];
	struct load_ring *ring;

	if (at == loads->ring_count || loads->rings[at]->key != neighbour->key) {
		if (cpus < ACTIVITY_MIN)
			return;
		*INSERT(loads->rings, loads->ring_count, at) = xcalloc(1, sizeof(*ring));
	}
	ring = loads->rings[at];
	ring->key = neighbour->key;
	ring->places |= neighbour->places[tick % HISTORY_WINDOW];
	ring->cpus[tick % EFFECT_SPAN] = cpus;
	ring->end = tick + 1;
}

/* Makes room for this tick in each ring, and drops those that have rested too long. */
static void turn_rings(struct loads *loads, size_t tick)
{
	size_t kept = 0, resting = 0;

	for (size_t i = 0; i < loads->ring_count; i++) {
		struct load_ring *const ring = loads->rings[i];

		if (ring->end + EFFECT_SPAN <= tick ||
		    (ring->end + HISTORY_WINDOW <= tick && ++resting > RESTING_MAX)) {
			free(ring);
			continue;
		}
		if (tick % EFFECT_SPAN == 0) {
			ring->earlier_places = ring->places;
			ring->places = 0;
		}
		ring->cpus[tick % EFFECT_SPAN] = 0;
		loads->rings[kept++] = ring;
	}
	loads->ring_count = kept;
}

static void measure(struct load_ring *ring, size_t ticks)
{
	float least = INFINITY, most = 0;

	for (size_t ago = 1; ago <= ticks && ago <= EFFECT_SPAN; ago++) {
		const float cpus = ring->cpus[(ticks - ago) % EFFECT_SPAN];

		least = cpus < least ? cpus : least;
		most = cpus > most ? cpus : most;
		if (ago <= HISTORY_WINDOW)
			ring->steady = least;
	}
	ring->least = least;
	ring->range = most - least;
}

static int widest_first(const void *left, const void *right)
{
	const struct load_ring *const *const a = left, *const *const b = right;

	return COMPARE((*b)->range, (*a)->range) ?: COMPARE((*a)->key, (*b)->key);
}

static int steadiest_first(const void *left, const void *right)
{
	const struct load_ring *const *const a = left, *const *const b = right;

	return COMPARE((*b)->steady, (*a)->steady) ?: COMPARE((*a)->key, (*b)->key);
}

static void add_changing(struct loads *loads, const struct load_ring *ring)
{
	struct changing_load *const load = &loads->changing[loads->changing_count];

	load->key = ring->key;
	load->places = ring->places | ring->earlier_places;
	load->least = ring->least;
	load->most = ring->least + ring->range;
	for (size_t at = 0; at < EFFECT_SPAN; at++)
		load->changes.load[at] = loads->surveyed + at < EFFECT_SPAN
						 ? NAN
						 : ring->cpus[(loads->surveyed + at) % EFFECT_SPAN];
	load_changes_find(&load->changes);
	loads->changing_count += load->changes.count > 0;
}

static void survey(struct loads *loads, size_t ticks)
{
	const size_t count = loads->ring_count;
	struct load_ring **const rings = xmemdup(loads->rings, count, sizeof(struct load_ring *));

	if (!loads->changing)
		loads->changing = xcalloc(CHANGING_MAX, sizeof(*loads->changing));
	loads->surveyed = ticks;
	loads->changing_count = loads->steady_count = 0;
	for (size_t i = 0; i < count; i++)
		measure(rings[i], ticks);
	qsort(rings, count, sizeof(struct load_ring *), widest_first);
	for (size_t i = 0; i < count && i < CHANGING_MAX && rings[i]->range >= ACTIVITY_MIN; i++)
		add_changing(loads, rings[i]);
	qsort(rings, count, sizeof(struct load_ring *), steadiest_first);
	for (size_t i = 0; i < count && i < STEADY_MAX && rings[i]->steady >= ACTIVITY_MIN; i++)
		loads->steady[loads->steady_count++] = (struct steady_load){
			rings[i]->key, rings[i]->places | rings[i]->earlier_places, rings[i]->steady
		};
	free(rings);
}

void loads_add(struct loads *loads, const struct history *history)
{
	const size_t tick = history->ticks - 1, waited = history->ticks - loads->surveyed;

	if (!history->metric)
		return;
	turn_rings(loads, tick);
	for (size_t i = 0; i < history->neighbour_count; i++)
		if (history->neighbours[i]->end > tick)
			add_neighbour(loads, history->neighbours[i], tick);
	if (loads->ring_count && waited >= PERIOD_MIN &&
	    (waited >= PERIOD_MAX || waited * FITS_PER_INTERVAL >= loads->ring_count))
		survey(loads, history->ticks);
}

void loads_release(struct loads *loads)
{
	for (size_t i = 0; i < loads->ring_count; i++)
		free(loads->rings[i]);
	free(loads->rings);
	free(loads->changing);
}
