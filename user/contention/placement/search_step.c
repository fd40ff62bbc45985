#include "user/contention/placement/search_step.h"

static uint64_t below(struct search *search, uint64_t bound)
{
	return ct_random_below(&search->random, bound);
}

static void touch(struct step *step, uint32_t host)
{
	for (size_t i = 0; i < step->host_count; i++)
		if (step->hosts[i] == host)
			return;
	if (host != NO_HOST)
		step->hosts[step->host_count++] = host;
}

static void lift(struct search *search, struct step *step, uint32_t workload, struct error *error)
{
	const struct seat seat = search->board->seats[workload];

	for (size_t i = 0; i < step->lifted_count; i++)
		if (step->lifted[i] == workload)
			return;
	step->before[step->lifted_count].workload = workload;
	step->before[step->lifted_count].seat = seat;
	step->lifted[step->lifted_count++] = workload;
	touch(step, seat.host);
	board_lift(search->board, workload, error);
}

/* Lifts one of the workloads that have moved, or one that has no seat, and picks its home. */
static void lift_foreigner(struct search *search, struct step *step, bool moved,
			   struct error *error)
{
	struct board *const board = search->board;
	const size_t count = board->fleet->workload_count, first = below(search, count);

	for (size_t i = 0; i < count; i++) {
		const uint32_t index = first + i < count ? first + i : first + i - count;
		const struct workload *const workload = &board->fleet->workloads[index];

		if (moved ? has_moved(workload, board->seats[index])
			  : board->seats[index].host == NO_HOST) {
			lift(search, step, index, error);
			touch(step, workload->home);
			board->effort += i / 4;
			return;
		}
	}
}

/* By drawing workloads, it finds hosts in use; of two, the one with fewer members. */
static uint32_t light_host(struct search *search)
{
	const struct board *const board = search->board;
	const uint32_t a = board->seats[below(search, board->fleet->workload_count)].host;
	const uint32_t b = below(search, board->fleet->host_count);

	return a == NO_HOST || (board->hosts[b].count &&
				board->hosts[b].count < board->hosts[a].count)
		       ? b
		       : a;
}

static void pick_hosts(struct search *search, struct step *step)
{
	const struct board *const board = search->board;

	if (search->aim.objective == OBJECTIVE_WORST && below(search, 2))
		touch(step, search->worst_host);
	for (size_t left = 2 + below(search, HOSTS_MAX - 2); left; left--)
		touch(step, search->aim.counts_hosts && below(search, 4)
				    ? light_host(search)
				    : below(search, board->fleet->host_count));
}

static void lift_member(struct search *search, struct step *step, uint32_t host,
			struct error *error)
{
	const struct occupancy *const occupancy = &search->board->hosts[host];

	if (occupancy->count)
		lift(search, step, occupancy->members[below(search, occupancy->count)], error);
}

void step_ruin(struct search *search, struct step *step, struct error *error)
{
	const struct board *const board = search->board;
	const bool empties = search->aim.counts_hosts && !below(search, 8);
	size_t sources, own_count;

	for (size_t left = search->score.unseated ? 1 + below(search, FOREIGN_MAX) : 0; left;
	     left--)
		lift_foreigner(search, step, false, error);
	pick_hosts(search, step);
	sources = 1 + below(search, step->host_count);
	while (empties && board->hosts[step->hosts[0]].count &&
	       step->lifted_count < LIFTED_MAX - LIFTED_USUAL - FOREIGN_MAX)
		lift_member(search, step, step->hosts[0], error);
	for (size_t left = 1 + below(search, LIFTED_USUAL), i = 0; left; left--, i++)
		lift_member(search, step, step->hosts[i % sources], error);
	own_count = step->lifted_count;
	/* Taking a move back frees it for a better use. */
	if (board->moves + own_count > search->aim.max_moves)
		for (size_t left = below(search, FOREIGN_MAX + 1); left && board->moves; left--)
			lift_foreigner(search, step, true, error);
	ct_random_shuffle(&search->random, step->lifted,
			  below(search, 2) ? own_count : step->lifted_count);
	step->picked_count = step->host_count;
}

/* Now and then it overlooks hosts, or takes a wider seat than it needs, to reach what greed
 * alone never builds. */
void step_recreate(struct search *search, struct step *step, struct error *error)
{
	struct board *const board = search->board;
	const bool careless = !below(search, 3);
	const bool widens = (search->score.unseated || board->extra_nodes) && !below(search, 4);

	for (size_t i = 0; i < step->lifted_count; i++) {
		const uint32_t workload = step->lifted[i];
		const uint32_t home = board->fleet->workloads[workload].home;
		const size_t first = below(search, step->picked_count);
		const bool hasty = careless && below(search, 2);
		struct offer best = { .seat = NO_SEAT };

		for (size_t j = 0; j < step->picked_count; j++) {
			const uint32_t host = step->hosts[(first + j) % step->picked_count];
			const unsigned caches = board->fleet->hosts[host].caches;

			if (hasty && best.seat.host != NO_HOST)
				break;
			if (host == home || home == NO_HOST || board->moves < search->aim.max_moves)
				offer_host(&search->aim, board, workload, host,
					   widens ? 1 + below(search, caches) : 1, &best, error);
		}
		if (home != NO_HOST && (!hasty || best.seat.host == NO_HOST))
			offer_host(&search->aim, board, workload, home, 1, &best, error);
		touch(step, best.seat.host);
		board_seat(board, workload, best.seat, error);
	}
}

void step_undo(struct board *board, const struct step *step, struct error *error)
{
	for (size_t i = 0; i < step->lifted_count; i++)
		board_lift(board, step->lifted[i], error);
	for (size_t i = 0; i < step->lifted_count; i++)
		board_seat(board, step->before[i].workload, step->before[i].seat, error);
}
