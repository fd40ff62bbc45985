/* What it costs to place one more workload, and the cheapest position for it. */
#pragma once

#include "user/contention/placement/draft.h"

#define TIE 1e-9 /* Energies that differ by a smaller share than this are equal. */

/* What a search is after. Its energy is a smooth stand-in for the objective, which also falls
 * with the steps that lead to an improvement: a sum over the hosts. */
struct search_goal {
	enum objective objective;
	bool counts_hosts; /* Fewer hosts come before any energy. */
	double ceiling;    /* On every degradation, beside the workloads' own limits. */
	uint64_t max_moves;
};

double goal_energy(const struct search_goal *goal, const struct draft *draft, uint32_t host);

struct candidate {
	struct position position; /* Start with NO_POSITION. */
	unsigned nodes;
	bool opens_host, moves;
	double energy;
};

/* Replaces *best if the host has a better position within all constraints. If it has none at all,
 * returns why. Of its positions with at least min_width caches, only the narrowest with room are
 * tried. */
enum obstacle candidate_try_host(const struct search_goal *goal, struct draft *draft,
				 uint32_t workload, uint32_t host, unsigned min_width,
				 struct candidate *best);
