/* What the observer remembers of one tenant. Intervals are numbered by ticks, from 0. */
#pragma once

#include "user/analysis/blame/drift.h"
#include "user/analysis/blame/learned_baseline.h"
#include "user/analysis/blame/observer.h"

/* How near a neighbour must be to do a kind of harm. */
enum nearness {
	NEAR_CPU,
	NEAR_CACHE,
	NEAR_KINDS,
};

/* One tenant in one interval. Times are fractions of wall time, and what is unknown is NAN. */
struct point {
	uint64_t near[NEAR_KINDS]; /* Where it ran, and under which caches; 0 if it did not run. */
	float others[NEAR_KINDS];  /* The activity of all others there. */
	float activity;            /* Its CPUs, or else a guess from its cycles; never NAN. */
	float cpus, waiting, throttled;
	float shares[COUNT_EVENT]; /* As in struct reading, if it ran. */
	float wait_p99, predicted, error, drift;
	double cost;
	double phase; /* Times timeline_scale(), its baseline. */
};

/* A point's activity. */
double sample_activity(const struct sample *sample, int64_t duration_ns);

/* What the model says of one tenant in one interval. */
struct mix_prediction {
	struct prediction prediction;
	bool partial;
};

/* Whom timing showed to harm a tenant, kept for when no good interval is left to show it again. */
struct past_culprit {
	uint32_t culprit; /* Its id, or 0 for nobody. */
	enum harm harm;
	double score, activity_bad, cpus_good; /* As in struct suspect. */
};

struct timeline {
	struct tenant tenant;
	struct baseline given;
	struct learning learning;
	struct drift drift;
	size_t profile;                      /* The predictor's, or NO_PROFILE. */
	struct mix_prediction predicted_mix; /* Of its latest point. */
	struct lasting error;                /* The logarithm of its cost over the predicted. */
	struct past_culprit past_culprit;
	size_t born, end; /* It first ran at one tick, and last just before the other. */
	struct point *points;
	size_t point_count;
	/* Over the window. */
	double sum, squares; /* Of its activity. */
};

struct timeline *timeline_new(const struct tenant *tenant, const struct baselines *baselines,
			      size_t tick);
void timeline_free(struct timeline *timeline);

/* Call it at every tick, with a NULL sample if the tenant did not run. It leaves the point's
 * near[NEAR_CACHE], others and phase to the caller, and returns it if there is a sample. */
struct point *timeline_add(struct timeline *timeline, size_t tick, const struct sample *sample,
			   int64_t duration_ns, enum metric metric);

/* Takes up the name that the host now tells, and its baseline. */
void timeline_name(struct timeline *timeline, const struct tenant *tenant,
		   const struct baselines *baselines);

/* Sets the phase and the drift of the latest point; shift is as in learning_add(). */
void timeline_learn(struct timeline *timeline, struct point *point, double shift);

/* After that, sets the prediction and its error. */
void timeline_expect(struct timeline *timeline, struct point *point,
		     struct mix_prediction predicted_mix, double error_max);

enum status timeline_status(const struct timeline *timeline);

/* NAN while it has no baseline. */
double timeline_scale(const struct timeline *timeline);

struct reading point_reading(const struct point *point, double scale);

extern const struct point point_idle;

/* For a tick within the window. */
static inline const struct point *timeline_at(const struct timeline *timeline, size_t tick)
{
	if (tick < timeline->born || tick >= timeline->end)
		return &point_idle;
	return &timeline->points[(tick - timeline->born) % OBSERVER_WINDOW];
}

/* The one behind a state. */
const struct timeline *state_timeline(const struct tenant_state *state);
