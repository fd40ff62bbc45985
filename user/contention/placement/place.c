#include "user/contention/placement/place.h"

#include <math.h>
#include <stdlib.h>

#include "user/base/memory.h"
#include "user/contention/placement/first_plan.h"
#include "user/contention/placement/refusal.h"
#include "user/contention/placement/search.h"

/* Leaves the plan empty unless every workload has a position. */
static int draft_to_plan(struct draft *draft, struct plan *plan, struct error *error)
{
	const size_t count = draft->fleet->workload_count;
	int err = host_models_error(draft->models);

	if (err || draft->placed < count)
		return err;
	*plan = (struct plan){ .assignments = xcalloc(count, sizeof(*plan->assignments)),
			       .hosts = draft->hosts_used,
			       .moves = draft->moves };
	for (uint32_t i = 0; !err && i < count; i++) {
		struct assignment *const assignment = &plan->assignments[i];

		assignment->position = draft->positions[i];
		err = host_models_predict(draft->models, i, draft->neighbours,
					  draft_find_neighbours(draft, i, assignment->position),
					  assignment, error);
		plan->worst = fmax(plan->worst, assignment->predicted);
		plan->mean += assignment->predicted / (double)count;
		plan->over_limit +=
			exceeds(draft->degradations[i], draft->fleet->workloads[i].max_degradation);
	}
	return err;
}

int place(const struct fleet *fleet, struct host_models *models,
	  const struct place_request *request, struct placement *placement, struct error *error)
{
	struct draft draft;
	int err;

	*placement = (struct placement){ 0 };
	draft_init(&draft, fleet, models);
	err = refuse_the_impossible(&draft, error);
	for (enum reference reference = 0; !err && reference < REFERENCE_COUNT; reference++) {
		start_as_reference(&draft, reference);
		err = draft_to_plan(&draft, &placement->references[reference], error);
	}
	if (!err) {
		place_search(&draft, request, placement->references);
		err = draft_to_plan(&draft, &placement->plan, error);
	}
	if (!err && !placement->plan.assignments)
		err = refuse_the_unplaced(&draft, request, error);
	draft_release(&draft);
	return err;
}

void placement_release(struct placement *placement)
{
	free(placement->plan.assignments);
	for (size_t i = 0; i < REFERENCE_COUNT; i++)
		free(placement->references[i].assignments);
}
