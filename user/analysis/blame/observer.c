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
	for (size_t i = 0; i < observer->count; i++)
		timeline_free(observer->members[i].timeline);
	free(observer->ranking->tenants);
	free(observer->ranking);
	free(observer->vcpus);
	free(observer->states);
	free(observer->members);
	free(observer);
}

static struct member admit(const struct observer *observer, struct timeline *timeline,
			   const struct sample *sample, int64_t duration_ns)
{
	struct member member = { .timeline = timeline };

	if (sample && !timeline)
		member.timeline =
			timeline_new(sample->tenant, observer->baselines, observer->ticks);
	else if (sample && sample->tenant->revision != timeline->tenant.revision)
		timeline_name(timeline, sample->tenant, observer->baselines);
	member.point = timeline_add(member.timeline, observer->ticks, sample, duration_ns,
				    observer->metric);
	if (sample) {
		member.sample = *sample;
		member.sample.tenant = &member.timeline->tenant;
	}
	return member;
}

/* Merges the interval's samples with the members, and forgets those that have long been idle. */
static void merge(struct observer *observer, const struct interval *interval)
{
	struct member *const merged =
		xreallocarray(NULL, observer->count + interval->sample_count, sizeof(*merged));
	size_t count = 0;

	for (size_t old = 0, new = 0; old < observer->count || new < interval->sample_count;) {
		struct timeline *timeline =
			old < observer->count ? observer->members[old].timeline : NULL;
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
	free(observer->members);
	observer->members = merged;
	observer->count = count;
}

static void copy_vcpus(struct observer *observer)
{
	size_t total = 0;

	for (size_t i = 0; i < observer->count; i++)
		total += observer->members[i].sample.vcpu_count;
	observer->vcpus = xreallocarray(observer->vcpus, total, sizeof(*observer->vcpus));
	total = 0;
	for (size_t i = 0; i < observer->count; i++) {
		struct sample *const sample = &observer->members[i].sample;

		for (size_t j = 0; j < sample->vcpu_count; j++)
			observer->vcpus[total + j] = sample->vcpus[j];
		sample->vcpus = &observer->vcpus[total];
		total += sample->vcpu_count;
	}
}

/* Tells each tenant that ran how busy the others near it were, and how much they changed. */
static void relate(struct observer *observer)
{
	struct cpu_load busy = { 0 }, shift = { 0 };

	for (size_t i = 0; i < observer->count; i++) {
		struct member *const member = &observer->members[i];
		const struct point *const now = timeline_at(member->timeline, observer->ticks);
		const struct point *const before =
			timeline_at(member->timeline, observer->ticks - 1);
		const double change = fabsf(now->activity - before->activity);
		const double noise = fmax(SHIFT_CPUS_MIN,
					  SHIFT_SHARE_MIN * fmaxf(now->activity, before->activity));

		member->shift = change < noise ? 0 : change;
		cpu_load_add(&busy, now->near[NEAR_CPU], now->activity);
		cpu_load_add(&shift, (member->point ? now : before)->near[NEAR_CPU], member->shift);
	}
	for (size_t i = 0; i < observer->count; i++) {
		const struct member *const member = &observer->members[i];
		struct point *const now = member->point;

		if (!now)
			continue;
		now->near[NEAR_CACHE] = caches_reach(&observer->caches, now->near[NEAR_CPU]);
		for (size_t kind = 0; kind < NEAR_KINDS; kind++)
			now->others[kind] =
				fdim(cpu_load_within(&busy, now->near[kind]), now->activity);
		timeline_learn(member->timeline, now,
			       cpu_load_within(&shift, now->near[NEAR_CACHE]) - member->shift);
	}
}

static void predict(const struct observer *observer, const struct predictor *predictor)
{
	const struct member *const end = observer->members + observer->count;
	struct neighbour_mix *const neighbours = neighbour_mix_new(predictor);

	for (const struct member *m = observer->members; m < end; m++)
		if (m->point)
			neighbour_mix_add(neighbours, m->timeline->profile, m->point);
	for (const struct member *m = observer->members; m < end; m++)
		if (m->point && m->timeline->profile != NO_PROFILE)
			timeline_expect(
				m->timeline, m->point,
				neighbour_mix_predict(neighbours, m->timeline->profile, m->point),
				predictor->error_max);
	neighbour_mix_free(neighbours);
}

static struct tenant_state state_of(const struct member *member)
{
	const struct timeline *const timeline = member->timeline;
	const double scale = timeline_scale(timeline);
	struct tenant_state state = {
		.tenant = &timeline->tenant,
		.sample = member->point ? &member->sample : NULL,
		.now = point_reading(member->point ? member->point : &point_idle, scale),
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
	copy_vcpus(observer);
	relate(observer);
	if (baselines_predictor(observer->baselines))
		predict(observer, baselines_predictor(observer->baselines));
	observer->ticks++;
	observer->ranking->count = 0;
	observer->states =
		xreallocarray(observer->states, observer->count, sizeof(*observer->states));
	for (size_t i = 0; i < observer->count; i++)
		observer->states[i] = state_of(&observer->members[i]);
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
