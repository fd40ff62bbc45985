/* One step of the search for a placement: it lifts a few workloads, and seats them anew. */
#pragma once

#include "models/random.h"
#include "user/base/error.h"
#include "user/contention/placement/candidate.h"

#define HOSTS_MAX 6    /* That one step picks. */
#define LIFTED_MAX 64  /* Likewise. */
#define LIFTED_USUAL 8 /* Unless it empties a host. */
#define FOREIGN_MAX 2  /* Of those lifted: the ones without a seat, and again the moved ones. */

/* Smaller is better, and an earlier member counts before any later one. */
struct score {
	size_t unseated, extra_nodes, hosts;
	double degradation; /* The worst or the sum, as the aim has it. */
	size_t moves;
};

struct search {
	struct board *board;
	struct aim aim;
	struct ct_random random;
	double *host_energies, *host_degradations; /* As of the last step that was kept. */
	uint32_t worst_host;
	struct score score, best_score;
	struct seat *best;
};

struct step {
	uint32_t lifted[LIFTED_MAX];
	size_t lifted_count;
	struct {
		uint32_t workload;
		struct seat seat;
	} before[LIFTED_MAX];
	/* Those picked, then all others that it touched. */
	uint32_t hosts[HOSTS_MAX + 2 * LIFTED_MAX];
	size_t host_count, picked_count;
};

/* The step starts with its counts at 0. */
void step_ruin(struct search *search, struct step *step, struct error *error);
void step_recreate(struct search *search, struct step *step, struct error *error);

/* Puts every workload back where it was. */
void step_undo(struct board *board, const struct step *step, struct error *error);
