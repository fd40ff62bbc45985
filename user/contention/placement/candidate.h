/* What it costs to seat one more workload, and the cheapest seat for it. */
#pragma once

#include "user/base/error.h"
#include "user/contention/placement/draft.h"

#define TIE 1e-9 /* Energies that differ by a smaller share than this are equal. */

/* What a search is after. Its energy is a smooth stand-in for the objective, which also falls
 * with the steps that lead to an improvement: a sum over the hosts. */
struct aim {
	enum objective objective;
	bool counts_hosts; /* Fewer hosts come before any energy. */
	double ceiling;    /* On every degradation, beside the workloads' own limits. */
	uint64_t max_moves;
};

double aim_energy(const struct aim *aim, const struct board *board, uint32_t host);

struct offer {
	struct seat seat; /* Start with NO_SEAT. */
	unsigned nodes;
	bool opens_host, moves;
	double energy;
};

/* Replaces *best if the host has a better seat within all constraints. If it has none at all, says
 * why. Of its seats with at least min_width caches, only the narrowest with room are tried. */
enum obstacle offer_host(const struct aim *aim, struct board *board, uint32_t workload,
			 uint32_t host, unsigned min_width, struct offer *best,
			 struct error *error);
