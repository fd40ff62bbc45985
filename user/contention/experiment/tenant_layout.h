/* Where stressors stand around a running tenant, which cannot be given a seat. */
#pragma once

#include "user/base/error.h"
#include "user/contention/experiment/cpu_layout.h"
#include "user/contention/experiment/running_tenant.h"

#define POSTS_NEAR_MAX 8

/* The CPUs of one crew, and the NUMA node of its memory. */
struct post {
	cpu_set_t cpus;
	int node;
};

struct posting {
	enum sharing sharing;
	unsigned width; /* Of each post. */
	/* The first few are near the tenant. To share a CPU there is one on each that it may use,
	 * or the scheduler would take it to a free one. */
	struct post posts[POSTS_NEAR_MAX + 1];
	size_t near_count, count;
	size_t apart; /* The post that is out of the tenant's reach, unless that is paused. */
};

/* The request's CPU, if it names one, takes the place of the tenant's home. Fails if the tenant is
 * not to be paused, and no place is out of its reach. */
int posting_choose(const struct topology *topology, const struct seating_request *request,
		   const struct resident *resident, bool pauses, struct posting *out,
		   struct error *error);

/* The CPUs of the first so many posts. */
cpu_set_t posting_cpus(const struct posting *posting, size_t count);

/* Fails unless the two are allowed CPUs on which they can share that. */
int posting_check_pair(const struct topology *topology, enum sharing sharing,
		       const struct resident *a, const struct resident *b, struct error *error);
