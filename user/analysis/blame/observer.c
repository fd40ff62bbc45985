#include "user/analysis/blame/observer_state.h"

#include <math.h>
#include <stdlib.h>

#include "user/analysis/blame/neighbour_mix.h"
#include "user/base/memory.h"

/* A smaller change in a tenant's activity is noise, which would add up over many tenants. */
#define SHIFT_CPUS_MIN 0.05
#define SHIFT_SHARE_MIN 0.3

struct observer *observer_new(const struct trace_header *header, const struct baselines *baselines)
{
	struct observer *const observer = xcalloc(1, sizeof(*observer));

	observer->metric = header->metric;
	observer->placed = header->cpu_count;
	observer->caches = caches_of(header);
	observer->baselines = baselines;
	observer->ranking = xcalloc(1, sizeof(*observer->ranking));
	return observer;
}

void observer_free(struct observer *observer)
{
	if (!observer)
		return;
	for (size_t i = 0; i < observer->count; i++) {
		timeline_free(observer->tenants[i].timeline);
		sample_release(&observer->tenants[i].sample);
	}
	free(observer->ranking->tenants);
	free(observer->ranking);
	free(observer->states);
	free(observer->tenants);
	free(observer);
}

static struct observed_tenant admit(const struct observer *observer, struct timeline *timeline,
				    const struct sample *sample, int64_t duration_ns)
{
	struct observed_tenant observed = { .timeline = timeline };

	if (sample && !timeline)
		observed.timeline =
			timeline_new(sample->tenant, observer->baselines, observer->ticks);
	else if (sample && sample->tenant->revision != timeline->tenant.revision)
		timeline_name(timeline, sample->tenant, observer->baselines);
	observed.point = timeline_add(observed.timeline, observer->ticks, sample, duration_ns,
				      observer->metric);
	if (sample) {
		observed.sample = sample_copy(sample);
		observed.sample.tenant = &observed.timeline->tenant;
	}
	return observed;
}

/* Merges the interval's samples with the tenants, and forgets those that have long been idle. */
static void merge(struct observer *observer, const struct interval *interval)
{
	struct observed_tenant *const merged =
		xreallocarray(NULL, observer->count + interval->sample_count, sizeof(*merged));
	size_t count = 0;

	for (size_t old = 0, new = 0; old < observer->count || new < interval->sample_count;) {
		struct timeline *timeline =
			old < observer->count ? observer->tenants[old].timeline : NULL;
		const struct sample *sample =
			new < interval->sample_count ? &interval->samples[new] : NULL;

		if (timeline && sample && timeline->tenant.id < sample->tenant->id)
			sample = NULL;
		else if (timeline && sample && timeline->tenant.id > sample->tenant->id)
			timeline = NULL;
		old += timeline != NULL;
		new += sample != NULL;
		if (!sample && timeline && observer->ticks + 1 >= timeline->end + OBSERVER_WINDOW)
			timeline_free(timeline);
		else if (sample || timeline)
			merged[count++] = admit(observer, timeline, sample, interval->duration_ns);
	}
	for (size_t i = 0; i < observer->count; i++)
		sample_release(&observer->tenants[i].sample);
	free(observer->tenants);
	observer->tenants = merged;
	observer->count = count;
}

/* Tells each tenant that ran how busy the others near it were, and how much they changed. */
static void relate(struct observer *observer)
{
	struct cpu_load busy = { 0 }, shift = { 0 };

	for (size_t i = 0; i < observer->count; i++) {
		struct observed_tenant *const observed = &observer->tenants[i];
		const struct point *const now = timeline_at(observed->timeline, observer->ticks);
		const struct point *const before =
			timeline_at(observed->timeline, observer->ticks - 1);
		const double change = fabsf(now->activity - before->activity);
		const double noise = fmax(SHIFT_CPUS_MIN,
					  SHIFT_SHARE_MIN * fmaxf(now->activity, before->activity));

		observed->shift = change < noise ? 0 : change;
		cpu_load_add(&busy, now->near[NEAR_CPU], now->activity);
		cpu_load_add(&shift, (observed->point ? now : before)->near[NEAR_CPU],
			     observed->shift);
	}
	for (size_t i = 0; i < observer->count; i++) {
		const struct observed_tenant *const observed = &observer->tenants[i];
		struct point *const now = observed->point;

		if (!now)
			continue;
		now->near[NEAR_CACHE] = caches_reach(&observer->caches, now->near[NEAR_CPU]);
		for (size_t kind = 0; kind < NEAR_KINDS; kind++)
			now->others[kind] =
				fdim(cpu_load_within(&busy, now->near[kind]), now->activity);
		timeline_learn(observed->timeline, now,
			       cpu_load_within(&shift, now->near[NEAR_CACHE]) - observed->shift);
	}
}

static void predict(const struct observer *observer, const struct predictor *predictor)
{
	const struct observed_tenant *const end = observer->tenants + observer->count;
	struct neighbour_mix *const neighbours = neighbour_mix_new(predictor);

	for (const struct observed_tenant *m = observer->tenants; m < end; m++)
		if (m->point)
			neighbour_mix_add(neighbours, m->timeline->profile, m->point);
	for (const struct observed_tenant *m = observer->tenants; m < end; m++)
		if (m->point && m->timeline->profile != NO_PROFILE)
			timeline_expect(
				m->timeline, m->point,
				neighbour_mix_predict(neighbours, m->timeline->profile, m->point),
				predictor->error_max);
	neighbour_mix_free(neighbours);
}

static struct tenant_state state_of(const struct observed_tenant *observed)
{
	const struct timeline *const timeline = observed->timeline;
	const double scale = timeline_scale(timeline);
	struct tenant_state state = {
		.tenant = &timeline->tenant,
		.sample = observed->point ? &observed->sample : NULL,
		.now = point_reading(observed->point ? observed->point : &point_idle, scale),
		.baseline = timeline->given,
		.status = timeline_status(timeline),
	};

	if (!timeline->given.kind && !isnan(scale))
		state.baseline =
			(struct baseline){ BASELINE_LEARNED, timeline->learning.phase * scale };
	return state;
}

void observer_add(struct observer *observer, const struct interval *interval)
{
	merge(observer, interval);
	relate(observer);
	if (baselines_predictor(observer->baselines))
		predict(observer, baselines_predictor(observer->baselines));
	observer->ticks++;
	observer->ranking->count = 0;
	observer->states =
		xreallocarray(observer->states, observer->count, sizeof(*observer->states));
	for (size_t i = 0; i < observer->count; i++)
		observer->states[i] = state_of(&observer->tenants[i]);
	observer_remember_culprits(observer);
}

const struct tenant_state *observer_states(const struct observer *observer, size_t *count)
{
	*count = observer->count;
	return observer->states;
}

/* A state may be a copy, as in a sorted list; its tenant is the start of its timeline. */
const struct timeline *state_timeline(const struct tenant_state *state)
{
	_Static_assert(offsetof(struct timeline, tenant) == 0, "the tenant comes first");
	return (const struct timeline *)state->tenant;
}

size_t observer_history(const struct observer *observer, const struct tenant_state *state,
			struct reading history[OBSERVER_WINDOW])
{
	const struct timeline *const timeline = state_timeline(state);
	const double scale = timeline_scale(timeline);
	size_t count = 0;

	for (size_t tick = window_start(observer); tick < observer->ticks; tick++)
		if (tick >= timeline->born)
			history[count++] = point_reading(timeline_at(timeline, tick), scale);
	return count;
}
