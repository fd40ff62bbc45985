/* The latest intervals of a host, by tenant. It draws no conclusions. Intervals are numbered by
 * ticks, from 0. Read the members freely; only the calls below change them. */
#pragma once

#include "user/analysis/blame/cpu_load.h"

/* The intervals that it holds. A tenant that has not run for so many is forgotten. */
#define HISTORY_WINDOW 120

/* One tenant in one interval. What is unknown is NAN. */
struct point {
	uint64_t places; /* Where it ran; 0 if it has no sample. */
	double cost;
	float activity;   /* Its CPUs, or else a guess from its cycles; never NAN. */
	float neighbours; /* The activity of all others under its caches. */
	/* Each count over the nanoseconds of wall time; but a level as it is. */
	float shares[COUNT_EVENT];
	float wait_p99;
	float predicted, error, drift; /* Left for the observer. */
};

/* All the tenants of one name, so that a unit that restarts is still one suspect. */
struct neighbour {
	uint64_t key;         /* A hash of the name. */
	struct tenant tenant; /* The latest of them. */
	size_t users, end;    /* It last ran just before that tick. */
	float activity[HISTORY_WINDOW];
	uint64_t places[HISTORY_WINDOW];
};

struct timeline {
	struct tenant tenant;
	struct neighbour *as_neighbour;
	const struct sample *sample; /* Borrowed from the latest interval; or NULL. */
	size_t born, end;            /* It first ran at one tick, and last just before the other. */
	struct point *points;
	size_t point_count;
	float recent[COUNT_EVENT]; /* Its shares, smoothed over a second or two intervals. */
	struct evidence *evidence; /* Left for the judge. */
};

struct moment {
	int64_t start_ns, duration_ns;
};

struct history {
	enum metric metric;
	bool placed; /* Whether samples say where they ran. If not, all are in one place. */
	struct caches caches;
	size_t ticks;
	struct moment moments[HISTORY_WINDOW];
	struct cpu_load load;        /* Everybody's activity in the latest interval. */
	struct timeline **timelines; /* By rising id. */
	size_t count;
	struct neighbour **neighbours; /* By rising key. */
	size_t neighbour_count;
};

void history_init(struct history *history, const struct trace_header *header);
void history_release(struct history *history);

/* Whether the next interval that it misses makes the history forget it. */
static inline bool timeline_expires(const struct history *history, const struct timeline *timeline)
{
	return history->ticks + 1 >= timeline->end + HISTORY_WINDOW;
}

void history_add(struct history *history, const struct interval *interval);

/* The oldest tick that it holds. */
static inline size_t history_start(const struct history *history)
{
	return history->ticks > HISTORY_WINDOW ? history->ticks - HISTORY_WINDOW : 0;
}

/* NULL if it is unknown or forgotten. */
struct timeline *history_timeline(const struct history *history, uint32_t id);
const struct neighbour *history_neighbour(const struct history *history, uint64_t key);

/* A point's activity. */
double sample_activity(const struct sample *sample, int64_t duration_ns);

extern const struct point point_idle;

/* These three take a tick that the history holds. */
static inline const struct point *timeline_at(const struct timeline *timeline, size_t tick)
{
	if (tick < timeline->born || tick >= timeline->end)
		return &point_idle;
	return &timeline->points[(tick - timeline->born) % HISTORY_WINDOW];
}

/* Its activity within these places. */
static inline double neighbour_at(const struct neighbour *neighbour, size_t tick, uint64_t within)
{
	const size_t slot = tick % HISTORY_WINDOW;

	if (tick >= neighbour->end)
		return 0;
	return neighbour->activity[slot] * places_share(neighbour->places[slot], within);
}

static inline struct moment history_moment(const struct history *history, size_t tick)
{
	return history->moments[tick % HISTORY_WINDOW];
}
