/* The search for a good placement. */
#pragma once

#include "user/base/error.h"
#include "user/contention/placement/draft.h"

/* Leaves on the board the best placement found, which keeps every constraint but may leave
 * workloads without a seat. It is no worse than any of the rivals that keep the constraints. */
void place_search(struct board *board, const struct place_request *request,
		  const struct plan rivals[RIVAL_COUNT], struct error *error);
