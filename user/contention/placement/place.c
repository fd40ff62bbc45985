#include "user/contention/placement/place.h"

#include <math.h>
#include <stdlib.h>

#include "user/base/memory.h"
#include "user/contention/placement/first_plan.h"
#include "user/contention/placement/refusal.h"
#include "user/contention/placement/search.h"

/* Leaves the plan empty unless every workload has a seat. */
static int write_down(struct board *board, struct plan *plan, struct error *error)
{
	const size_t count = board->fleet->workload_count;
	int err = place_models_error(board->models);

	if (err || board->seated < count)
		return err;
	*plan = (struct plan){ .assignments = xcalloc(count, sizeof(*plan->assignments)),
			       .hosts = board->hosts_used,
			       .moves = board->moves };
	for (uint32_t i = 0; !err && i < count; i++) {
		struct assignment *const assignment = &plan->assignments[i];

		assignment->seat = board->seats[i];
		err = place_models_predict(board->models, i, board->encounters,
					   board_meet(board, i, assignment->seat), assignment,
					   error);
		plan->worst = fmax(plan->worst, assignment->predicted);
		plan->mean += assignment->predicted / (double)count;
		plan->over_limit +=
			exceeds(board->degradations[i], board->fleet->workloads[i].max_degradation);
	}
	return err;
}

int place(const struct fleet *fleet, struct place_models *models,
	  const struct place_request *request, struct placement *placement, struct error *error)
{
	struct board board;
	int err;

	*placement = (struct placement){ 0 };
	board_init(&board, fleet, models);
	err = refuse_the_impossible(&board, error);
	for (enum rival rival = 0; !err && rival < RIVAL_COUNT; rival++) {
		start_as_rival(&board, rival, error);
		err = write_down(&board, &placement->rivals[rival], error);
	}
	if (!err) {
		place_search(&board, request, placement->rivals, error);
		err = write_down(&board, &placement->plan, error);
	}
	if (!err && !placement->plan.assignments)
		err = refuse_the_unseated(&board, request, error);
	board_release(&board);
	return err;
}

void placement_release(struct placement *placement)
{
	free(placement->plan.assignments);
	for (size_t i = 0; i < RIVAL_COUNT; i++)
		free(placement->rivals[i].assignments);
}
