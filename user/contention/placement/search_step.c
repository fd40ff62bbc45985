#include "user/contention/placement/search_step.h"

static uint64_t below(struct placement_search *search, uint64_t bound)
{
	return ct_random_below(&search->random, bound);
}

static void touch(struct search_step *step, uint32_t host)
{
	for (size_t i = 0; i < step->host_count; i++)
		if (step->hosts[i] == host)
			return;
	if (host != NO_HOST)
		step->hosts[step->host_count++] = host;
}

static void remove_workload(struct placement_search *search, struct search_step *step,
			    uint32_t workload)
{
	const struct position position = search->draft->positions[workload];

	for (size_t i = 0; i < step->removed_count; i++)
		if (step->removed[i] == workload)
			return;
	step->before[step->removed_count].workload = workload;
	step->before[step->removed_count].position = position;
	step->removed[step->removed_count++] = workload;
	touch(step, position.host);
	draft_remove(search->draft, workload);
}

/* Removes one of the workloads that have moved, or one that has no position, and picks its home. */
static void remove_displaced(struct placement_search *search, struct search_step *step, bool moved)
{
	struct draft *const draft = search->draft;
	const size_t count = draft->fleet->workload_count, first = below(search, count);

	for (size_t i = 0; i < count; i++) {
		const uint32_t index = first + i < count ? first + i : first + i - count;
		const struct workload *const workload = &draft->fleet->workloads[index];

		if (moved ? has_moved(workload, draft->positions[index])
			  : draft->positions[index].host == NO_HOST) {
			remove_workload(search, step, index);
			touch(step, workload->home);
			draft->effort += i / 4;
			return;
		}
	}
}

/* By drawing workloads, it finds hosts in use; of two, the one with fewer members. */
static uint32_t light_host(struct placement_search *search)
{
	const struct draft *const draft = search->draft;
	const uint32_t a = draft->positions[below(search, draft->fleet->workload_count)].host;
	const uint32_t b = below(search, draft->fleet->host_count);

	return a == NO_HOST || (draft->hosts[b].count &&
				draft->hosts[b].count < draft->hosts[a].count)
		       ? b
		       : a;
}

static void pick_hosts(struct placement_search *search, struct search_step *step)
{
	const struct draft *const draft = search->draft;

	if (search->goal.objective == OBJECTIVE_WORST && below(search, 2))
		touch(step, search->worst_host);
	for (size_t left = 2 + below(search, HOSTS_MAX - 2); left; left--)
		touch(step, search->goal.counts_hosts && below(search, 4)
				    ? light_host(search)
				    : below(search, draft->fleet->host_count));
}

static void remove_member(struct placement_search *search, struct search_step *step, uint32_t host)
{
	const struct occupancy *const occupancy = &search->draft->hosts[host];

	if (occupancy->count)
		remove_workload(search, step, occupancy->members[below(search, occupancy->count)]);
}

void step_ruin(struct placement_search *search, struct search_step *step)
{
	const struct draft *const draft = search->draft;
	const bool empties = search->goal.counts_hosts && !below(search, 8);
	size_t sources, own_count;

	for (size_t left = search->score.unplaced ? 1 + below(search, DISPLACED_MAX) : 0; left;
	     left--)
		remove_displaced(search, step, false);
	pick_hosts(search, step);
	sources = 1 + below(search, step->host_count);
	while (empties && draft->hosts[step->hosts[0]].count &&
	       step->removed_count < REMOVED_MAX - REMOVED_USUAL - DISPLACED_MAX)
		remove_member(search, step, step->hosts[0]);
	for (size_t left = 1 + below(search, REMOVED_USUAL), i = 0; left; left--, i++)
		remove_member(search, step, step->hosts[i % sources]);
	own_count = step->removed_count;
	/* Taking a move back frees it for a better use. */
	if (draft->moves + own_count > search->goal.max_moves)
		for (size_t left = below(search, DISPLACED_MAX + 1); left && draft->moves; left--)
			remove_displaced(search, step, true);
	ct_random_shuffle(&search->random, step->removed,
			  below(search, 2) ? own_count : step->removed_count);
	step->picked_count = step->host_count;
}

/* Now and then it overlooks hosts, or takes a wider position than it needs, to reach what greed
 * alone never builds. */
void step_recreate(struct placement_search *search, struct search_step *step)
{
	struct draft *const draft = search->draft;
	const bool careless = !below(search, 3);
	const bool widens = (search->score.unplaced || draft->extra_nodes) && !below(search, 4);

	for (size_t i = 0; i < step->removed_count; i++) {
		const uint32_t workload = step->removed[i];
		const uint32_t home = draft->fleet->workloads[workload].home;
		const size_t first = below(search, step->picked_count);
		const bool hasty = careless && below(search, 2);
		struct candidate best = { .position = NO_POSITION };

		for (size_t j = 0; j < step->picked_count; j++) {
			const uint32_t host = step->hosts[(first + j) % step->picked_count];
			const unsigned caches = draft->fleet->hosts[host].caches;

			if (hasty && best.position.host != NO_HOST)
				break;
			if (host == home || home == NO_HOST ||
			    draft->moves < search->goal.max_moves)
				candidate_try_host(&search->goal, draft, workload, host,
						   widens ? 1 + below(search, caches) : 1, &best);
		}
		if (home != NO_HOST && (!hasty || best.position.host == NO_HOST))
			candidate_try_host(&search->goal, draft, workload, home, 1, &best);
		touch(step, best.position.host);
		draft_add(draft, workload, best.position);
	}
}

void step_undo(struct draft *draft, const struct search_step *step)
{
	for (size_t i = 0; i < step->removed_count; i++)
		draft_remove(draft, step->removed[i]);
	for (size_t i = 0; i < step->removed_count; i++)
		draft_add(draft, step->before[i].workload, step->before[i].position);
}
