/* A placement in the making: who is where, what room is left, and the pressure on each workload.
 * Every operation costs no more than the members of one host. */
#pragma once

#include "user/contention/placement/host_models.h"

#define NO_POSITION ((struct position){ .host = NO_HOST })

struct occupancy {
	uint32_t *members;
	size_t count;
	double *cache_vcpus, *node_memory_gib;
	double vcpus, memory_gib;
};

struct draft {
	const struct fleet *fleet;
	struct host_models *models;
	struct position *positions;       /* Of each workload. */
	double *pressures, *degradations; /* Likewise. */
	struct occupancy *hosts;
	size_t placed, hosts_used, moves;
	size_t extra_nodes;                 /* Those beyond each workload's first. */
	struct cache_neighbour *neighbours; /* What draft_find_neighbours() found last. */
	uint64_t effort; /* Spent so far, in pairs looked up. It stands in for time. */
};

/* What keeps a workload from a position, in the order in which it is checked. */
enum obstacle {
	OBSTACLE_NONE,
	OBSTACLE_FIXED,
	OBSTACLE_PROFILE,
	OBSTACLE_VCPUS,
	OBSTACLE_MEMORY,
	OBSTACLE_GROUP,
	OBSTACLE_OWN_LIMIT,
	OBSTACLE_OTHERS_LIMIT,
	OBSTACLE_MOVES,
	OBSTACLE_COUNT,
};

void draft_init(struct draft *draft, const struct fleet *fleet, struct host_models *models);
void draft_release(struct draft *draft);

/* These check nothing. NO_POSITION does nothing, nor does removing an unplaced workload. */
void draft_add(struct draft *draft, uint32_t workload, struct position position);
void draft_remove(struct draft *draft, uint32_t workload);
void draft_clear(struct draft *draft);

/* Whether a host as a whole could take the workload of that index: the obstacles up to the
 * group. */
enum obstacle draft_admits(struct draft *draft, uint32_t index, uint32_t host);

/* Whether the caches and nodes of a position have the vCPUs and the memory. */
enum obstacle draft_has_room(const struct draft *draft, uint32_t index, struct position position);

/* The narrowest width, of at least that many caches, at which the host has room; or 0. */
unsigned draft_narrowest(struct draft *draft, uint32_t workload, uint32_t host, unsigned at_least);

/* The positions of one width start at cache 0. This steps on, and is false after the last. */
bool position_advance(const struct host *host, struct position *position);

/* Lists in draft->neighbours the workloads that share a cache with it, and counts them. */
size_t draft_find_neighbours(struct draft *draft, uint32_t workload, struct position position);

/* The same, with their pressures. */
size_t draft_find_pressures(struct draft *draft, uint32_t workload, struct position position);

/* With a margin for rounding, so that a limit which is just met holds. */
static inline bool exceeds(double amount, double limit)
{
	return amount > limit * (1 + 1e-6);
}
