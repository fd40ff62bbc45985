#include <math.h>
#include <stdlib.h>

#include "user/analysis/blame/evidence.h"
#include "user/analysis/blame/observer_state.h"
#include "user/base/compare.h"
#include "user/base/memory.h"

/* Of the neighbours near enough to a victim, only the highest-ranked are looked into. */
#define CANDIDATES_MAX 32

/* Culprits are noted so often, so that some hearing has good intervals from before a lasting harm
 * and plenty of bad ones. */
#define HEARING_TICKS (OBSERVER_WINDOW / 4)

static uint64_t places_of(const struct observer *observer, const struct timeline *timeline)
{
	uint64_t places = 0;

	for (size_t tick = window_start(observer); tick < timeline->end; tick++)
		places |= timeline_at(timeline, tick)->near[NEAR_CPU];
	return places;
}

static int compare_rank(const void *left, const void *right)
{
	const struct ranked_tenant *const a = left, *const b = right;

	if (a->rank_score != b->rank_score)
		return a->rank_score < b->rank_score ? 1 : -1;
	return a->timeline->tenant.id < b->timeline->tenant.id ? -1 : 1;
}

/* What comes and goes explains more than what is always there. */
static const struct tenant_ranking *ranking_of(const struct observer *observer)
{
	struct tenant_ranking *const ranking = observer->ranking;
	const size_t ticks = observer->ticks - window_start(observer);

	if (ranking->count)
		return ranking;
	ranking->count = observer->count;
	ranking->tenants =
		xreallocarray(ranking->tenants, ranking->count, sizeof(struct ranked_tenant));
	for (size_t i = 0; i < ranking->count; i++) {
		const struct timeline *const timeline = observer->tenants[i].timeline;
		const double mean = timeline->sum / ticks;
		const double swing = sqrt(fdim(timeline->squares / ticks, mean * mean));

		ranking->tenants[i] = (struct ranked_tenant){ timeline, swing + mean / 8,
							      places_of(observer, timeline) };
	}
	qsort(ranking->tenants, ranking->count, sizeof(struct ranked_tenant), compare_rank);
	return ranking;
}

static int compare_id(const void *key, const void *element)
{
	const uint32_t id = *(const uint32_t *)key;
	const uint32_t other = ((const struct observed_tenant *)element)->timeline->tenant.id;

	return COMPARE(id, other);
}

/* NULL if the observer does not know that tenant. */
static const struct timeline *timeline_of(const struct observer *observer, uint32_t id)
{
	const struct observed_tenant *const observed =
		bsearch(&id, observer->tenants, observer->count, sizeof(*observed), compare_id);

	return observed ? observed->timeline : NULL;
}

/* Fills in the evidence on the accused, and on the highest-ranked tenants that ran in these places.
 */
static size_t gather(const struct observer *observer, const struct timeline *victim,
		     const struct losses *injuries, uint64_t places,
		     struct suspect_evidence *evidence)
{
	const struct tenant_ranking *const ranking = ranking_of(observer);
	const size_t start = window_start(observer);
	const struct timeline *const accused = timeline_of(observer, victim->past_culprit.culprit);
	const struct timeline *suspects[CANDIDATES_MAX];
	size_t count = 0;

	if (accused) {
		evidence[count] =
			(struct suspect_evidence){ .tenant = &accused->tenant,
						   .past_culprit = &victim->past_culprit };
		suspects[count++] = accused;
	}
	for (size_t i = 0; i < ranking->count && count < CANDIDATES_MAX; i++) {
		const struct timeline *const suspect = ranking->tenants[i].timeline;

		if (suspect != victim && suspect != accused &&
		    ranking->tenants[i].places & places) {
			evidence[count] = (struct suspect_evidence){ .tenant = &suspect->tenant };
			suspects[count++] = suspect;
		}
	}
	for (size_t tick = start; tick < victim->end; tick++) {
		const struct point *const point = timeline_at(victim, tick);

		for (size_t i = 0; point->near[NEAR_CPU] && i < count; i++)
			suspect_evidence_add(&evidence[i], timeline_at(suspects[i], tick), point,
					     &injuries[tick - start]);
	}
	return count;
}

struct blame observer_blame(const struct observer *observer, const struct tenant_state *state)
{
	const struct timeline *const victim = state_timeline(state);
	const double scale = timeline_scale(victim);
	const size_t start = window_start(observer);
	struct losses injuries[OBSERVER_WINDOW];
	struct suspect_evidence evidence[CANDIDATES_MAX];
	struct victim_evidence sums = { .baseline = state->baseline.kind };
	uint64_t near[NEAR_KINDS] = { 0 }, places = 0;
	size_t count = 0;

	for (size_t tick = start; tick < victim->end; tick++) {
		const struct point *const point = timeline_at(victim, tick);

		if (!point->near[NEAR_CPU])
			continue;
		injuries[tick - start] = losses_of(point, scale);
		victim_evidence_add(&sums, point, &injuries[tick - start]);
		for (size_t kind = 0; kind < NEAR_KINDS; kind++)
			near[kind] |= point->near[kind];
	}
	for (size_t kind = 0; kind < NEAR_KINDS; kind++)
		if (victim_evidence_finds(&sums, (enum harm)kind))
			places |= near[kind];
	if (places)
		count = gather(observer, victim, injuries, places, evidence);
	for (size_t i = 0; i < count; i++)
		evidence[i].shared_cpu &= observer->placed;
	return victim_evidence_verdict(&sums, state->tenant, evidence, count);
}

static bool suffers(const struct observed_tenant *observed)
{
	struct losses losses;

	if (!observed->point)
		return false;
	losses = losses_of(observed->point, timeline_scale(observed->timeline));
	return losses.bad[HARM_WAIT] || losses.bad[HARM_COST];
}

void observer_remember_culprits(struct observer *observer)
{
	if (observer->ticks % HEARING_TICKS)
		return;
	for (size_t i = 0; i < observer->count; i++) {
		struct past_culprit *const past_culprit =
			&observer->tenants[i].timeline->past_culprit;
		struct blame blame;
		const struct suspect *const first = &blame.suspects[0];

		if (!past_culprit->culprit && !suffers(&observer->tenants[i]))
			continue;
		blame = observer_blame(observer, &observer->states[i]);
		if (blame.verdict != VERDICT_NEIGHBOUR || first->steady)
			past_culprit->culprit = 0;
		else if (!first->remembered)
			*past_culprit =
				(struct past_culprit){ first->tenant->id, blame.harm, first->score,
						       first->activity_bad, first->cpus_good };
	}
}

enum closeness observer_closeness(const struct observer *observer, const struct tenant_state *a,
				  const struct tenant_state *b)
{
	const uint64_t here = places_of(observer, state_timeline(a));
	const uint64_t there = places_of(observer, state_timeline(b));

	if (observer->placed && here & there)
		return CLOSENESS_CPU;
	return caches_reach(&observer->caches, here) & there ? CLOSENESS_CACHE : CLOSENESS_NONE;
}
