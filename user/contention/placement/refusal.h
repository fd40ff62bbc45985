/* Why a request cannot be met. */
#pragma once

#include "user/base/error.h"
#include "user/contention/placement/draft.h"

/* Fails if counting alone proves the request impossible. The board is empty, and stays so. */
int refuse_the_impossible(struct board *board, struct error *error);

/* Fails with what keeps the first workload without a seat from each host. */
int refuse_the_unseated(struct board *board, const struct place_request *request,
			struct error *error);
