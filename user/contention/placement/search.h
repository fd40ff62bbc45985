/* The search for a good placement. */
#pragma once

#include "user/contention/placement/draft.h"

/* Leaves in the draft the best placement found, which keeps every constraint but may leave
 * workloads without a position. It is no worse than any of the reference plans that keep the
 * constraints. */
void place_search(struct draft *draft, const struct place_request *request,
		  const struct plan references[REFERENCE_COUNT]);
