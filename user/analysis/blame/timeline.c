#include "user/analysis/blame/timeline.h"

#include <math.h>
#include <stdlib.h>

#include "user/base/memory.h"

/* Only to weigh neighbours where a trace has no CPU time. No such guess is ever shown. */
#define CYCLES_PER_NS 2.5

/* The cost of a tenant that barely ran is mostly that of waking up with cold caches. */
#define LEARNING_ACTIVITY_MIN 0.01

const struct point point_idle = {
	.waiting = NAN,
	.throttled = NAN,
	.predicted = NAN,
	.error = NAN,
	.drift = NAN,
	.cost = NAN,
	.phase = NAN,
};

void timeline_name(struct timeline *timeline, const struct tenant *tenant,
		   const struct baselines *baselines)
{
	const struct predictor *const predictor = baselines_predictor(baselines);

	tenant_release(&timeline->tenant);
	timeline->tenant = tenant_copy(tenant);
	timeline->profile = predictor ? predictor->profile_of(predictor, tenant->name) : NO_PROFILE;
	timeline->given = baselines_find(baselines, tenant);
	if (timeline->given.kind)
		for (size_t i = 0; i < timeline->point_count; i++)
			timeline->points[i].phase = timeline->given.cost;
}

struct timeline *timeline_new(const struct tenant *tenant, const struct baselines *baselines,
			      size_t tick)
{
	struct timeline *const timeline = xcalloc(1, sizeof(*timeline));

	timeline->born = timeline->end = tick;
	timeline_name(timeline, tenant, baselines);
	return timeline;
}

void timeline_free(struct timeline *timeline)
{
	tenant_release(&timeline->tenant);
	drift_release(&timeline->drift);
	free(timeline->points);
	free(timeline);
}

static float share(const struct sample *sample, enum count kind, int64_t duration_ns)
{
	const int64_t count = sample->counts[kind];

	return count == UNKNOWN || duration_ns <= 0 ? NAN : (double)count / duration_ns;
}

double sample_activity(const struct sample *sample, int64_t duration_ns)
{
	const double cpus = share(sample, COUNT_CPU_NS, duration_ns);

	return isnan(cpus) ? fmax(share(sample, COUNT_CYCLES, duration_ns) / CYCLES_PER_NS, 0)
			   : cpus;
}

static struct point point_of(const struct sample *sample, int64_t duration_ns, enum metric metric)
{
	const uint64_t places = sample->places & ((UINT64_C(1) << PLACES_MAX) - 1);
	struct point point = {
		/* Tenants of a trace that does not say where they ran are all in one place. */
		.near[NEAR_CPU] = places ? places : 1,
		.cpus = share(sample, COUNT_CPU_NS, duration_ns),
		.waiting = share(sample, COUNT_WAIT_NS, duration_ns),
		.throttled = share(sample, COUNT_THROTTLED_NS, duration_ns),
		.wait_p99 = sample_wait_quantile(sample, 0.99),
		.predicted = NAN,
		.error = NAN,
		.cost = metric ? sample_cost(sample, metric) : NAN,
	};

	for (enum count kind = 0; kind < COUNT_EVENT; kind++) {
		const bool is_level = count_is_level(kind);

		point.shares[kind] = share(sample, kind, is_level ? 1 : duration_ns);
		if (!is_level && count_specs[kind].is_time && point.shares[kind] > 1)
			point.shares[kind] = 1;
	}
	if (point.throttled > 0 && !isnan(point.waiting))
		point.waiting = fmaxf(point.waiting - point.throttled, 0);
	point.activity = sample_activity(sample, duration_ns);
	return point;
}

/* The ring grows as it is needed, since most of the tenants of a busy host are gone at once. */
static struct point *push(struct timeline *timeline)
{
	const size_t slot = (timeline->end++ - timeline->born) % OBSERVER_WINDOW;

	if (slot == timeline->point_count)
		return APPEND(timeline->points, timeline->point_count);
	return &timeline->points[slot];
}

static void count_activity(struct timeline *timeline, double activity, int sign)
{
	timeline->sum += sign * activity;
	timeline->squares += sign * activity * activity;
}

struct point *timeline_add(struct timeline *timeline, size_t tick, const struct sample *sample,
			   int64_t duration_ns, enum metric metric)
{
	struct point *point;

	if (tick >= OBSERVER_WINDOW)
		count_activity(timeline, timeline_at(timeline, tick - OBSERVER_WINDOW)->activity,
			       -1);
	if (!sample)
		return NULL;
	while (timeline->end < tick)
		*push(timeline) = point_idle;
	point = push(timeline);
	*point = point_of(sample, duration_ns, metric);
	count_activity(timeline, point->activity, 1);
	return point;
}

static bool is_telling(const struct point *point)
{
	return !isnan(point->cost) && point->activity >= LEARNING_ACTIVITY_MIN;
}

void timeline_learn(struct timeline *timeline, struct point *point, double shift)
{
	const struct drift_point now = { point->cost, point->others[NEAR_CACHE] };

	if (is_telling(point))
		drift_add(&timeline->drift, now, timeline->given.cost);
	point->drift = drift_change(&timeline->drift);
	point->phase = timeline->given.cost;
	if (timeline->given.kind || !is_telling(point))
		return;
	learning_add(&timeline->learning, now.cost, now.neighbours, shift);
	point->phase = timeline->learning.phase;
}

void timeline_expect(struct timeline *timeline, struct point *point,
		     struct mix_prediction predicted_mix, double error_max)
{
	/* A baseline that was learned beside busy neighbours already holds some of their harm. */
	const bool alone = timeline->given.kind || timeline->learning.quietest < QUIET_CPUS;
	const double expected = point->phase * timeline_scale(timeline) *
				(1 + predicted_mix.prediction.degradation);

	if (is_telling(point))
		lasting_add(&timeline->error,
			    alone && !predicted_mix.partial ? log(point->cost / expected) : NAN,
			    log1p(error_max));
	timeline->predicted_mix = predicted_mix;
	point->predicted = predicted_mix.prediction.degradation;
	point->error = expm1(lasting_deviation(&timeline->error));
}

const char *status_name(enum status status)
{
	static const char *const names[] = {
		[STATUS_OK] = "ok",           [STATUS_EXTRAPOLATED] = "extrapolated",
		[STATUS_PARTIAL] = "partial", [STATUS_MISPREDICTED] = "mispredicted",
		[STATUS_STALE] = "stale",
	};

	return names[status];
}

enum status timeline_status(const struct timeline *timeline)
{
	const bool predicted = timeline->profile != NO_PROFILE;

	if (!predicted && timeline->given.kind != BASELINE_PROFILE)
		return STATUS_UNKNOWN;
	if (timeline->drift.change.side)
		return STATUS_STALE;
	if (timeline->error.side)
		return STATUS_MISPREDICTED;
	if (timeline->predicted_mix.partial)
		return STATUS_PARTIAL;
	if (timeline->predicted_mix.prediction.extrapolated)
		return STATUS_EXTRAPOLATED;
	return isnan(lasting_deviation(predicted ? &timeline->error : &timeline->drift.change))
		       ? STATUS_UNKNOWN
		       : STATUS_OK;
}

double timeline_scale(const struct timeline *timeline)
{
	return timeline->given.kind ? 1 : learning_scale(&timeline->learning);
}

struct reading point_reading(const struct point *point, double scale)
{
	struct reading reading = {
		.cpus = point->cpus,
		.wait_slowdown = point->cpus > 0 ? point->waiting / point->cpus : NAN,
		.wait_p99 = point->near[NEAR_CPU] ? point->wait_p99 : NAN,
		.cost = point->cost,
		.degradation = point->cost / (point->phase * scale) - 1,
		.predicted = point->predicted,
		.error = point->error,
		.drift = point->drift,
	};

	for (enum count kind = 0; kind < COUNT_EVENT; kind++)
		reading.shares[kind] = point->near[NEAR_CPU] ? point->shares[kind] : NAN;
	return reading;
}
