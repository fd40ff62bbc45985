/* One step of the search for a placement: it removes a few workloads, and places them anew. */
#pragma once

#include "models/random.h"
#include "user/contention/placement/candidate.h"

#define HOSTS_MAX 6     /* That one step picks. */
#define REMOVED_MAX 64  /* Likewise. */
#define REMOVED_USUAL 8 /* Unless it empties a host. */
#define DISPLACED_MAX 2 /* Of those removed: the unplaced ones, and again the moved ones. */

/* Smaller is better, and an earlier member counts before any later one. */
struct score {
	size_t unplaced, extra_nodes, hosts;
	double degradation; /* The worst or the sum, as the goal has it. */
	size_t moves;
};

struct placement_search {
	struct draft *draft;
	struct placement_search_goal goal;
	struct ct_random random;
	double *host_energies, *host_degradations; /* As of the last step that was kept. */
	uint32_t worst_host;
	struct score score, best_score;
	struct position *best;
};

struct search_step {
	uint32_t removed[REMOVED_MAX];
	size_t removed_count;
	struct {
		uint32_t workload;
		struct position position;
	} before[REMOVED_MAX];
	/* Those picked, then all others that it touched. */
	uint32_t hosts[HOSTS_MAX + 2 * REMOVED_MAX];
	size_t host_count, picked_count;
};

/* The step starts with its counts at 0. */
void step_ruin(struct placement_search *search, struct search_step *step);
void step_recreate(struct placement_search *search, struct search_step *step);

/* Puts every workload back where it was. */
void step_undo(struct draft *draft, const struct search_step *step);
