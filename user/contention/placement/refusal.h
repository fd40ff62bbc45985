/* Why a request cannot be met. */
#pragma once

#include "user/contention/placement/draft.h"

/* Fails if counting alone proves the request impossible. The draft is empty, and stays so. */
int refuse_the_impossible(struct draft *draft, struct error *error);

/* Fails with what keeps the first workload without a position from each host. */
int refuse_the_unplaced(struct draft *draft, const struct place_request *request,
			struct error *error);
