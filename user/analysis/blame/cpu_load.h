/* Who is near whom: sets of places, and an amount of CPU spread over them. */
#pragma once

#include "user/trace/header.h"

struct caches {
	uint64_t places[PLACES_MAX]; /* Of each last-level cache. */
	size_t count;
};

/* CPUs whose cache is unknown are taken to share one. */
struct caches caches_of(const struct trace_header *header);

/* These places, and all that share a cache with them. */
uint64_t caches_reach(const struct caches *caches, uint64_t places);

/* Starts zeroed. */
struct cpu_load {
	double at[PLACES_MAX], total;
	uint64_t places; /* Those that have any. */
};

/* A sample does not say how its time was divided among its places, so it is spread evenly. */
void cpu_load_add(struct cpu_load *load, uint64_t places, double cpus);

double cpu_load_within(const struct cpu_load *load, uint64_t places);

/* The share of some places, not none, that lies within others. */
static inline double places_share(uint64_t places, uint64_t within)
{
	if (!(places & within))
		return 0;
	if (!(places & ~within))
		return 1;
	return (double)__builtin_popcountll(places & within) / __builtin_popcountll(places);
}
