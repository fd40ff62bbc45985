/* The inside of an observer, which observer.c keeps and observer_blame.c judges. */
#pragma once

#include "user/analysis/blame/cpu_load.h"
#include "user/analysis/blame/timeline.h"

struct observed_tenant {
	struct timeline *timeline;
	struct point *point; /* The latest, or NULL if it did not run. */
	struct sample sample;
	double shift;
};

struct ranked_tenant {
	const struct timeline *timeline;
	double rank_score;
	uint64_t places; /* Where it ran within the window. */
};

/* Made when it is first needed after an interval. */
struct tenant_ranking {
	struct ranked_tenant *tenants;
	size_t count;
};

struct observer {
	enum metric metric;
	bool placed; /* Whether samples say where they ran. */
	struct caches caches;
	const struct baselines *baselines;
	size_t ticks;
	struct observed_tenant *tenants; /* By rising id. */
	struct tenant_state *states;
	size_t count;
	struct tenant_ranking *ranking;
};

static inline size_t window_start(const struct observer *observer)
{
	return observer->ticks > OBSERVER_WINDOW ? observer->ticks - OBSERVER_WINDOW : 0;
}

/* Call it once the states are up to date. */
void observer_remember_culprits(struct observer *observer);
