#include "user/analysis/blame/observer.h"

#include <math.h>
#include <stdlib.h>

#include "user/analysis/blame/drift.h"
#include "user/analysis/blame/judge.h"
#include "user/analysis/blame/neighbour_mix.h"
#include "user/base/memory.h"

/* The cost of a tenant that barely ran is mostly that of waking up with cold caches. */
#define DRIFT_ACTIVITY_MIN 0.01

struct observed_tenant {
	uint32_t id, revision;
	const struct timeline *timeline;
	struct sample sample; /* A copy of the latest; zeroed if it has none. */
	struct baseline given;
	struct drift drift;
	size_t profile;                      /* The predictor's, or NO_PROFILE. */
	struct mix_prediction predicted_mix; /* Of its latest point. */
	struct lasting error;                /* The logarithm of its cost over the predicted. */
	struct blame *blame;                 /* Made when it is first asked for. */
};

struct observer {
	struct judge *judge;
	const struct history *history;
	const struct baselines *baselines;
	struct observed_tenant **tenants; /* Both as the history's timelines. */
	struct tenant_state *states;
	size_t count;
};

const char *status_name(enum status status)
{
	static const char *const names[] = {
		[STATUS_OK] = "ok",           [STATUS_EXTRAPOLATED] = "extrapolated",
		[STATUS_PARTIAL] = "partial", [STATUS_MISPREDICTED] = "mispredicted",
		[STATUS_STALE] = "stale",
	};

	return names[status];
}

struct observer *observer_new(const struct trace_header *header, const struct baselines *baselines)
{
	struct observer *const observer = xcalloc(1, sizeof(*observer));

	observer->judge = judge_new(header, baselines, JUDGE_PRESENT);
	observer->history = judge_history(observer->judge);
	observer->baselines = baselines;
	return observer;
}

static void forget_interval(struct observed_tenant *observed)
{
	sample_release(&observed->sample);
	observed->sample = (struct sample){ 0 };
	blames_free(observed->blame, observed->blame != NULL);
	observed->blame = NULL;
}

static void observed_free(struct observed_tenant *observed)
{
	forget_interval(observed);
	drift_release(&observed->drift);
	free(observed);
}

void observer_free(struct observer *observer)
{
	if (!observer)
		return;
	for (size_t i = 0; i < observer->count; i++)
		observed_free(observer->tenants[i]);
	judge_free(observer->judge);
	free(observer->states);
	free(observer->tenants);
	free(observer);
}

static void follow(const struct observer *observer, struct observed_tenant *observed,
		   const struct timeline *timeline)
{
	const struct predictor *const predictor = baselines_predictor(observer->baselines);
	const struct tenant *const tenant = &timeline->tenant;

	if (!observed->timeline || observed->revision != tenant->revision) {
		observed->id = tenant->id;
		observed->revision = tenant->revision;
		observed->timeline = timeline;
		observed->given = baselines_find(observer->baselines, tenant);
		observed->profile =
			predictor ? predictor->profile_of(predictor, tenant->name) : NO_PROFILE;
	}
	forget_interval(observed);
	if (timeline->sample) {
		observed->sample = sample_copy(timeline->sample);
		observed->sample.tenant = tenant;
	}
}

static void follow_history(struct observer *observer)
{
	const struct history *const history = observer->history;
	struct observed_tenant **const tenants =
		xreallocarray(NULL, history->count, sizeof(struct observed_tenant *));
	size_t old = 0;

	for (size_t i = 0; i < history->count; i++) {
		const uint32_t id = history->timelines[i]->tenant.id;

		while (old < observer->count && observer->tenants[old]->id < id)
			observed_free(observer->tenants[old++]);
		tenants[i] = old < observer->count && observer->tenants[old]->id == id
				     ? observer->tenants[old++]
				     : xcalloc(1, sizeof(**tenants));
		follow(observer, tenants[i], history->timelines[i]);
	}
	while (old < observer->count)
		observed_free(observer->tenants[old++]);
	free(observer->tenants);
	observer->tenants = tenants;
	observer->count = history->count;
}

static struct point *latest_point(const struct observer *observer,
				  const struct observed_tenant *observed)
{
	return (struct point *)timeline_at(observed->timeline, observer->history->ticks - 1);
}

static bool is_telling(const struct point *point)
{
	return !isnan(point->cost) && point->activity >= DRIFT_ACTIVITY_MIN;
}

static struct loss degradation_then(const struct observer *observer,
				    const struct timeline *timeline, size_t tick)
{
	struct loss loss = { 0 };

	degradation_at(judge_degradation(timeline), observer->history, timeline, tick, &loss);
	return loss;
}

/* What neighbours are known to add is no part of a tenant's own cost. */
static void add_drift(const struct observer *observer, struct observed_tenant *observed)
{
	struct point *const point = latest_point(observer, observed);

	if (is_telling(point)) {
		const struct loss loss = degradation_then(observer, observed->timeline,
							  observer->history->ticks - 1);
		const double added =
			loss.proof == PROOF_TIMING ? fmax(loss.degradation.value, 0) : 0;

		drift_add(&observed->drift,
			  (struct drift_point){ point->cost / (1 + added), point->neighbours },
			  observed->given.cost);
	}
	point->drift = (float)drift_change(&observed->drift);
}

static void add_prediction(const struct observer *observer, struct observed_tenant *observed,
			   const struct neighbour_mix *mix, double error_max)
{
	struct point *const point = latest_point(observer, observed);
	const double alone = degradation_cost_alone(judge_degradation(observed->timeline));
	const struct mix_prediction predicted =
		neighbour_mix_predict(mix, observed->profile, point);
	const double expected = alone * (1 + predicted.prediction.degradation);

	if (is_telling(point))
		lasting_add(&observed->error, predicted.partial ? NAN : log(point->cost / expected),
			    log1p(error_max));
	observed->predicted_mix = predicted;
	point->predicted = (float)predicted.prediction.degradation;
	point->error = (float)expm1(lasting_deviation(&observed->error));
}

static void predict(const struct observer *observer, const struct predictor *predictor)
{
	struct neighbour_mix *const mix = neighbour_mix_new(predictor, observer->history);
	struct observed_tenant *const *const tenants = observer->tenants;

	for (size_t i = 0; i < observer->count; i++)
		if (tenants[i]->sample.tenant)
			neighbour_mix_add(mix, tenants[i]->profile,
					  latest_point(observer, tenants[i]));
	for (size_t i = 0; i < observer->count; i++)
		if (tenants[i]->sample.tenant && tenants[i]->profile != NO_PROFILE)
			add_prediction(observer, tenants[i], mix, predictor->error_max);
	neighbour_mix_free(mix);
}

static enum status status_of(const struct observed_tenant *observed)
{
	const bool predicted = observed->profile != NO_PROFILE;

	if (!predicted && observed->given.kind != BASELINE_PROFILE)
		return STATUS_UNKNOWN;
	if (observed->drift.change.side)
		return STATUS_STALE;
	if (observed->error.side)
		return STATUS_MISPREDICTED;
	if (observed->predicted_mix.partial)
		return STATUS_PARTIAL;
	if (observed->predicted_mix.prediction.extrapolated)
		return STATUS_EXTRAPOLATED;
	return isnan(lasting_deviation(predicted ? &observed->error : &observed->drift.change))
		       ? STATUS_UNKNOWN
		       : STATUS_OK;
}

static struct reading reading_at(const struct observer *observer, const struct timeline *timeline,
				 size_t tick)
{
	const struct point *const point = timeline_at(timeline, tick);
	const double cpus = point->shares[COUNT_CPU_NS];
	const struct baseline baseline = degradation_baseline(judge_degradation(timeline));
	struct reading reading = {
		.cpus = cpus,
		.wait_slowdown = cpus > 0 ? point_waiting(point) / cpus : NAN,
		.wait_p99 = point->places ? point->wait_p99 : NAN,
		.cost = point->cost,
		.degradation =
			baseline.kind > BASELINE_LEARNED
				? point->cost / baseline.cost - 1
				: degradation_then(observer, timeline, tick).degradation.value,
		.predicted = point->predicted,
		.error = point->error,
		.drift = point->drift,
	};

	for (enum count kind = 0; kind < COUNT_EVENT; kind++) {
		const bool is_capped = count_specs[kind].is_time && !count_is_level(kind);

		reading.shares[kind] = point->places ? point->shares[kind] : NAN;
		if (is_capped && reading.shares[kind] > 1)
			reading.shares[kind] = 1;
	}
	return reading;
}

void observer_add(struct observer *observer, const struct interval *interval)
{
	judge_add(observer->judge, interval);
	follow_history(observer);
	for (size_t i = 0; i < observer->count; i++)
		if (observer->tenants[i]->sample.tenant)
			add_drift(observer, observer->tenants[i]);
	if (baselines_predictor(observer->baselines))
		predict(observer, baselines_predictor(observer->baselines));
	observer->states =
		xreallocarray(observer->states, observer->count, sizeof(*observer->states));
	for (size_t i = 0; i < observer->count; i++) {
		struct observed_tenant *const observed = observer->tenants[i];

		observer->states[i] = (struct tenant_state){
			.tenant = &observed->timeline->tenant,
			.sample = observed->sample.tenant ? &observed->sample : NULL,
			.now = reading_at(observer, observed->timeline,
					  observer->history->ticks - 1),
			.baseline = degradation_baseline(judge_degradation(observed->timeline)),
			.status = status_of(observed),
			.observed = observed,
		};
	}
}

const struct tenant_state *observer_states(const struct observer *observer, size_t *count)
{
	*count = observer->count;
	return observer->states;
}

size_t observer_history(const struct observer *observer, const struct tenant_state *state,
			struct reading history[HISTORY_WINDOW])
{
	const struct timeline *const timeline = state->observed->timeline;
	size_t count = 0;

	for (size_t tick = history_start(observer->history); tick < observer->history->ticks;
	     tick++)
		if (tick >= timeline->born)
			history[count++] = reading_at(observer, timeline, tick);
	return count;
}

const struct blame *observer_blame(const struct observer *observer,
				   const struct tenant_state *state)
{
	struct observed_tenant *const observed = state->observed;

	if (!observed->blame) {
		observed->blame = xcalloc(1, sizeof(*observed->blame));
		*observed->blame = judge_present(observer->judge, observed->timeline);
	}
	return observed->blame;
}

static uint64_t places_of(const struct observer *observer, const struct tenant_state *state)
{
	uint64_t places = 0;

	for (size_t tick = history_start(observer->history); tick < observer->history->ticks;
	     tick++)
		places |= timeline_at(state->observed->timeline, tick)->places;
	return places;
}

enum closeness observer_closeness(const struct observer *observer, const struct tenant_state *a,
				  const struct tenant_state *b)
{
	const uint64_t here = places_of(observer, a), there = places_of(observer, b);

	if (observer->history->placed && here & there)
		return CLOSENESS_CPU;
	return caches_reach(&observer->history->caches, here) & there ? CLOSENESS_CACHE
								      : CLOSENESS_NONE;
}
