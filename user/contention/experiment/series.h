/* The trials of one subject with its neighbours, run by the clock in the order of a schedule. */
#pragma once

#include "user/base/error.h"
#include "user/contention/experiment/stressor.h"

/* A command, a running tenant or a stressor. */
struct participant {
	const char *name;       /* In the results. */
	enum stressor stressor; /* STRESSOR_IDLE unless it is one. */
	uint32_t tenant_id;
	struct owned_tenant *member;          /* In an experiment on commands. */
	int cpu;                              /* A command keeps it through all phases. */
	const struct running_tenant *running; /* Of a running tenant. */
};

/* Who of a pair runs in a phase. */
enum sides {
	SIDES_SUBJECT = 1,
	SIDES_NEIGHBOUR = 2,
	SIDES_BOTH = 3,
};

/* In each pair the subject comes first. */
struct series {
	struct participant subject, neighbours[STRESSOR_COUNT];
	size_t neighbour_count;
	int64_t budget_ns; /* For them all. */
	int (*run_phase)(void *context, const struct participant pair[2], enum sides sides);
	/* Sets *spread as schedule_report() takes it. last: of this neighbour's trials. */
	int (*end_trial)(void *context, const struct participant pair[2], bool last,
			 double *spread);
	void *context;
};

/* Makes the eight stressors the neighbours. They are otherwise like the pattern. */
void series_add_stressors(struct series *series, struct participant pattern);

/* Notes now and then how far it is. */
int series_run(const struct series *series, struct error *error);
