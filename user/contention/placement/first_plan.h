/* Placements that are made in one pass, each on a cleared board. */
#pragma once

#include "models/random.h"
#include "user/base/error.h"
#include "user/contention/placement/candidate.h"

/* Stops at the first workload that finds no seat. */
void start_as_rival(struct board *board, enum rival rival, struct error *error);

/* Seats the largest workloads first, each where it costs least, and within all constraints. With
 * keep_homes, all that can stay on their present host do. */
void start_greedily(struct board *board, const struct aim *aim, bool keep_homes,
		    struct ct_random *random, struct error *error);

/* Seats a workload on the best host of all, if there is any. */
bool seat_anywhere(struct board *board, const struct aim *aim, uint32_t workload,
		   struct error *error);
