/* The eight micro-benchmarks of Cheng et al., section 3.2, run by a group of pinned threads that
 * another process can steer:
 *
 *	stressor_group_create(&plan, &group);
 *	if (fork() == 0)
 *		_exit(stressor_group_serve(group) ? 2 : 0);
 *	stressor_group_switch(group, STRESSOR_MRW);
 *	... stressor_group_operations(group) ...
 *	stressor_group_switch(group, STRESSOR_IDLE);
 *	stressor_group_free(group);
 */
#pragma once

#include <sched.h>
#include <stdbool.h>
#include <stdint.h>

#include "user/base/clock.h"
#include "user/base/error.h"
#include "user/contention/experiment/working_set.h"
#include "user/run/child.h"

#define WARM_UP_MAX_NS (100 * NS_PER_MS) /* Of stressor_group_switch_warm(). */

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

struct stressor_group_plan {
	cpu_set_t cpus; /* One thread is pinned to each. */
	int node;       /* The NUMA node to which memory is bound, or -1. */
	struct working_sets sets;
};

struct stressor_group; /* Lives in memory that fork() shares. */

/* Starts nothing and takes no working set yet, but refuses one larger than the free memory. */
int stressor_group_create(const struct stressor_group_plan *plan, struct stressor_group **out,
			  struct error *error);

/* Faults in the working set, once, and starts the threads in this process, idle. */
int stressor_group_start(struct stressor_group *group, struct error *error);

#define STRESSORS_NAME "stressors" /* As a tenant. */

/* Creates a group, and has a child in the subgroup serve it, idle. Stop the one and free the other
 * even after an error. */
int stressor_group_launch(const struct stressor_group_plan *plan, struct subgroup *subgroup,
			  struct stressor_group **group, struct child **process,
			  struct error *error);

/* The whole life of a forked child: stressor_group_start(), then waits until the parent's
 * stressor_group_free(). */
int stressor_group_serve(struct stressor_group *group, struct error *error);

/* Returns once every thread runs that stressor, or has stopped work and counted all of it. The
 * first call also waits for the group to start: switch to STRESSOR_IDLE to wait for just that.
 * Fails if the group could not start, has died, or does not answer, as when it is frozen. */
int stressor_group_switch(struct stressor_group *group, enum stressor stressor,
			  struct error *error);

/* The same, but a stressor that fits the cache first gets one lap to fill it, or a short phase
 * would pay for that. -EINTR, without a message: interrupted(). */
int stressor_group_switch_warm(struct stressor_group *group, enum stressor stressor,
			       struct error *error);

/* The cache lines that all threads have visited so far, under any stressor. Each thread reports
 * every 256 lines, which is some tens of microseconds at most. Makes no system call. */
uint64_t stressor_group_operations(const struct stressor_group *group);

/* The bytes that all threads together walk under that stressor. */
uint64_t stressor_group_working_set_bytes(const struct stressor_group *group,
					  enum stressor stressor);

/* Tells the threads to end, wherever they run. Accepts NULL. */
void stressor_group_free(struct stressor_group *group);
