/* The eight micro-benchmarks of Cheng et al., section 3.2, run by a crew of pinned threads that
 * another process can steer:
 *
 *	crew_create(&plan, &crew);
 *	if (fork() == 0)
 *		_exit(crew_serve(crew) ? 2 : 0);
 *	crew_switch(crew, STRESSOR_MRW);
 *	... crew_operations(crew) ...
 *	crew_switch(crew, STRESSOR_IDLE);
 *	crew_free(crew);
 */
#pragma once

#include <sched.h>
#include <stdbool.h>
#include <stdint.h>

#include "user/base/clock.h"
#include "user/base/error.h"
#include "user/contention/experiment/working_set.h"
#include "user/run/child.h"

#define WARM_UP_MAX_NS (100 * NS_PER_MS) /* Of crew_switch_warm(). */

/* Cache or memory, sequential or random, read or write. */
enum stressor {
	STRESSOR_CSR,
	STRESSOR_CRR,
	STRESSOR_CSW,
	STRESSOR_CRW,
	STRESSOR_MSR,
	STRESSOR_MRR,
	STRESSOR_MSW,
	STRESSOR_MRW,
	STRESSOR_IDLE, /* Asleep, using no CPU. */
};

#define STRESSOR_COUNT 8

const char *stressor_name(enum stressor stressor); /* "csr"; also "idle". */
int stressor_parse(const char *name, enum stressor *stressor,
		   struct error *error); /* One of the eight. */
bool stressor_fits_cache(enum stressor stressor);

struct crew_plan {
	cpu_set_t cpus; /* One thread is pinned to each. */
	int node;       /* The NUMA node to which memory is bound, or -1. */
	struct working_sets sets;
};

struct crew; /* Lives in memory that fork() shares. */

/* Starts nothing and takes no working set yet, but refuses one larger than the free memory. */
int crew_create(const struct crew_plan *plan, struct crew **out, struct error *error);

/* Faults in the working set, once, and starts the threads in this process, idle. */
int crew_start(struct crew *crew, struct error *error);

#define CREW_NAME "stressors" /* As a tenant. */

/* Creates a crew, and has a child in the cell serve it, idle. Stop the one and free the other even
 * after an error. */
int crew_launch(const struct crew_plan *plan, struct cell *cell, struct crew **crew,
		struct child **process, struct error *error);

/* The whole life of a forked child: crew_start(), then waits until the parent's crew_free(). */
int crew_serve(struct crew *crew, struct error *error);

/* Returns once every thread runs that stressor, or has stopped work and counted all of it. The
 * first call also waits for the crew to start: switch to STRESSOR_IDLE to wait for just that.
 * Fails if the crew could not start, has died, or does not answer, as when it is frozen. */
int crew_switch(struct crew *crew, enum stressor stressor, struct error *error);

/* The same, but a stressor that fits the cache first gets one lap to fill it, or a short phase
 * would pay for that. -EINTR, silently: interrupted(). */
int crew_switch_warm(struct crew *crew, enum stressor stressor, struct error *error);

/* The cache lines that all threads have visited so far, under any stressor. Each thread reports
 * every 256 lines, which is some tens of microseconds at most. Makes no system call. */
uint64_t crew_operations(const struct crew *crew);

/* The bytes that all threads together walk under that stressor. */
uint64_t crew_working_set_bytes(const struct crew *crew, enum stressor stressor);

/* Tells the threads to end, wherever they run. Accepts NULL. */
void crew_free(struct crew *crew);
