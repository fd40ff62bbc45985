/* Learns what a tenant costs when its neighbours are quiet, and follows its changes of phase. */
#pragma once

#include <stdbool.h>

#define QUIET_CPUS 0.25 /* Neighbours that use so much more than their least are still quiet. */

/* Starts zeroed. The baseline is phase * scale. They are kept apart because a quieter interval than
 * any before corrects the scale, and with it the baselines of the past. */
struct learning {
	double phase, scale;
	double level; /* The cost of late. */
	double noise; /* The usual logarithm of its ratio to that, while the neighbours are still.
		       */
	double quietest;     /* The neighbours' CPUs at which the scale was learned. */
	unsigned quiet_seen; /* The intervals that were as quiet as that. */
	bool contrast;       /* Whether the neighbours have been idle, or have been busier. */
	bool shifted;        /* Whether they changed in the last interval. */
};

/* neighbours is the CPUs that others used under the tenant's caches, and shift is by how many CPUs
 * they changed since the interval before. */
void learning_add(struct learning *learning, double cost, double neighbours, double shift);

/* NAN until there is a baseline. */
double learning_scale(const struct learning *learning);
