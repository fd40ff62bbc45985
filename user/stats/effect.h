/* The effect of a neighbour's load on a victim's cost, from how the cost jumps when the load
 * changes. Numbers only; effect.c explains the method. */
#pragma once

#include <stddef.h>

#include "user/stats/measurement.h"

/* Every series has so many intervals, the oldest first. */
#define EFFECT_SPAN 512

/* Intervals on each side of a jump. More would average away more noise, but meet more phases. */
#define JUMP_REACH 6

/* When one neighbour's load changed, and by how many CPUs. */
struct load_changes {
	float load[EFFECT_SPAN]; /* The caller fills it in. It is NAN before the watching began. */

	struct load_change {
		size_t at;
		float size;
	} items[EFFECT_SPAN];
	size_t count;
};

/* Sets the rest. */
void load_changes_find(struct load_changes *changes);

/* How one victim's cost moves at any time. */
struct cost_jumps {
	/* The caller fills these in: the logarithms of its cost and its CPUs, or NAN in both. */
	float log_costs[EFFECT_SPAN], log_cpus[EFFECT_SPAN];

	float jumps[EFFECT_SPAN], scores[EFFECT_SPAN];
	double usual; /* The standard deviation of the jumps, were there no phases. */
	float products[2 * JUMP_REACH]; /* The sums of those of scores so far apart. */
};

/* Sets the rest. */
void cost_jumps_find(struct cost_jumps *cost);

/* How sure it is that the cost rises with the load: about standard normal if it does not. */
double effect_certainty(const struct cost_jumps *cost, const struct load_changes *changes);

/* Ranks can say little in a short series, however clear it is. If the cost steps with every change,
 * and hardly at any other time, this is the chance of that; otherwise 1. */
double chance_of_only_steps(const struct cost_jumps *cost, const struct load_changes *changes);

struct load_effect {
	/* The rise of the logarithm of the cost for each CPU, with its 95% interval. It needs no
	 * proof, so small ones can be pooled. NAN if no change was seen. */
	struct measurement slope;
	size_t changes; /* Those that the victim saw, */
	double weight;  /* and the sum of their squares. */
};

struct load_effect effect_estimate(const struct cost_jumps *cost,
				   const struct load_changes *changes);

/* For a neighbour with only one change, which can never be certain. Whether the cost followed it by
 * more than it had moved before, in at least so many intervals; */
bool sole_change_stands_out(const struct cost_jumps *cost, const struct load_changes *changes,
			    size_t intervals_min);
/* and whether it has stayed there. */
bool sole_change_lasts(const struct cost_jumps *cost, const struct load_changes *changes);
