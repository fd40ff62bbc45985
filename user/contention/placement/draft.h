/* A placement in the making: who sits where, what room is left, and the pressure on each workload.
 * Every operation costs no more than the members of one host. */
#pragma once

#include "user/base/error.h"
#include "user/contention/placement/host_models.h"

#define NO_SEAT ((struct seat){ .host = NO_HOST })

struct occupancy {
	uint32_t *members;
	size_t count;
	double *cache_vcpus, *node_memory_gib;
	double vcpus, memory_gib;
};

struct board {
	const struct fleet *fleet;
	struct place_models *models;
	struct seat *seats;               /* Of each workload. */
	double *pressures, *degradations; /* Likewise. */
	struct occupancy *hosts;
	size_t seated, hosts_used, moves;
	size_t extra_nodes;           /* Those beyond each workload's first. */
	struct encounter *encounters; /* What board_meet() found last. */
	uint64_t effort;              /* Spent so far, in pairs looked up. It stands in for time. */
};

/* What keeps a workload from a seat, in the order in which it is checked. */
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

void board_init(struct board *board, const struct fleet *fleet, struct place_models *models);
void board_release(struct board *board);

/* These check nothing. NO_SEAT does nothing, and so does lifting a workload without a seat. */
void board_seat(struct board *board, uint32_t workload, struct seat seat, struct error *error);
void board_lift(struct board *board, uint32_t workload, struct error *error);
void board_clear(struct board *board);

/* Whether a host as a whole could take the workload of that index: the obstacles up to the group.
 */
enum obstacle board_admits(struct board *board, uint32_t index, uint32_t host);

/* Whether the caches and nodes of a seat have the vCPUs and the memory. */
enum obstacle board_has_room(const struct board *board, uint32_t index, struct seat seat);

/* The narrowest width, of at least that many caches, at which the host has room; or 0. */
unsigned board_narrowest(struct board *board, uint32_t workload, uint32_t host, unsigned at_least);

/* The seats of one width start at cache 0. This steps to the next, and is false after the last. */
bool seat_advance(const struct host *host, struct seat *seat);

/* Lists in board->encounters the others who share a cache with the seat, and counts them. */
size_t board_meet(struct board *board, uint32_t workload, struct seat seat);

/* The same, with their pressures. */
size_t board_weigh(struct board *board, uint32_t workload, struct seat seat, struct error *error);

/* With a margin for rounding, so that a limit which is just met holds. */
static inline bool exceeds(double amount, double limit)
{
	return amount > limit * (1 + 1e-6);
}
