/* How much memory the stressors walk. docs/reference/experiments.md explains the method. */
#pragma once

#include <stdint.h>

#include "user/base/error.h"
#include "user/contention/profiles/profile.h"
#include "user/host/topology.h"

/* Measures on an allowed CPU, for a fraction of a second. Nothing else should run there. */
int working_sets_find(const struct topology *topology, int id, struct working_sets *sets,
		      struct error *error);

/* The two rules behind it. Each gives a power of two. */

struct latency_curve {
	double (*latency_ns)(void *context, uint64_t bytes); /* Of one random read. */
	void *context;
};

uint64_t working_set_for_memory(uint64_t cache_bytes, uint64_t free_bytes);
uint64_t working_set_for_cache(const struct topology_cpu *cpu, uint64_t memory_bytes,
			       const struct latency_curve *curve);
