/* What one tenant lost to one harm in one interval, and to whom. */
#pragma once

#include "user/analysis/blame/history.h"
#include "user/stats/measurement.h"

#define SUSPECTS_MAX 8

/* How the suspects are known, the surest first. */
enum proof {
	PROOF_HOLDERS,  /* They were seen to hold the CPU. */
	PROOF_TIMING,   /* The victim's cost changes when they do. */
	PROOF_PRESENCE, /* They make most of the use of what is shared. */
};

struct loss {
	/* Seconds for each second, summed over the victim's tasks; 0 if it is too little to count.
	 */
	double lost;
	double least; /* The share of an episode's length that must be lost, if it is not the usual.
		       */
	double longest_seconds;         /* That it stood still at once, as far as is known. */
	struct measurement degradation; /* Only for that harm. */
	struct measurement
		while_busy;        /* That, in the part of the interval that the suspects ran. */
	const struct limit *limit; /* One of its own that it has reached; or NULL. */
	bool limited;              /* There is one, even if it is not known which. */
	enum proof proof;
	struct loss_part {
		const struct neighbour *neighbour;
		double signal;
	} parts[SUSPECTS_MAX]; /* The greatest first. */
	size_t part_count;
	double signal; /* Of all causes together: a part's share of the loss is its share of this.
			*/
};

/* Adds to the signal, and keeps the part if it is among the greatest. */
void loss_add_part(struct loss *loss, const struct neighbour *neighbour, double signal);

/* The seconds in each second that its degradation cost, even if that is too little to count. */
static inline double loss_by_degradation(const struct loss *loss, const struct point *point)
{
	return point->activity * loss->degradation.value / (1 + loss->degradation.value);
}
