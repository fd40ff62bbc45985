#include "user/contention/placement/first_plan.h"

#include <math.h>
#include <stdlib.h>

#include "user/base/compare.h"
#include "user/base/memory.h"

/* A greedy pass may cost this much. It compares fewer hosts whenever it is behind. */
#define GREEDY_EFFORT UINT64_C(40000000)
#define GREEDY_HOSTS_MIN 2
#define GREEDY_HOSTS_MAX 64

static double load_of(const struct board *board, uint32_t host)
{
	const struct host *const whole = &board->fleet->hosts[host];

	return board->hosts[host].vcpus / (whole->cpus * whole->overcommit);
}

static struct seat blind_seat(struct board *board, uint32_t workload, uint32_t host, bool spread)
{
	struct seat seat = { host, 0, board_narrowest(board, workload, host, 1) }, best = NO_SEAT;
	double least = INFINITY;

	if (!seat.width)
		return NO_SEAT;
	do {
		double load = 0;

		for (unsigned i = 0; spread && i < seat.width; i++)
			load += board->hosts[host].cache_vcpus[seat.first + i];
		if (load < least && !board_has_room(board, workload, seat)) {
			least = load;
			best = seat;
		}
	} while (seat_advance(&board->fleet->hosts[host], &seat));
	return best;
}

/* The present placement is what it is, even where it parts no group or overfills a host. */
static struct seat present_seat(struct board *board, uint32_t workload)
{
	const uint32_t home = board->fleet->workloads[workload].home;
	struct seat seat;

	if (home == NO_HOST || !place_models_cover(board->models, home, workload))
		return NO_SEAT;
	seat = blind_seat(board, workload, home, true);
	return seat.host != NO_HOST ? seat
				    : (struct seat){ home, 0, board->fleet->hosts[home].caches };
}

static struct seat rival_seat(struct board *board, uint32_t workload, enum rival rival)
{
	const bool spread = rival == RIVAL_SPREADING;
	struct seat best = NO_SEAT;
	unsigned fewest_nodes = UINT32_MAX;
	double least = INFINITY;

	if (rival == RIVAL_PRESENT)
		return present_seat(board, workload);
	for (uint32_t host = 0; host < board->fleet->host_count; host++) {
		const double load = spread ? load_of(board, host) : 0;
		struct seat seat;
		unsigned nodes;

		if ((fewest_nodes == 1 && load >= least) || board_admits(board, workload, host))
			continue;
		seat = blind_seat(board, workload, host, spread);
		if (seat.host == NO_HOST)
			continue;
		nodes = nodes_spanned(&board->fleet->hosts[host], seat);
		if (nodes < fewest_nodes || (nodes == fewest_nodes && load < least)) {
			fewest_nodes = nodes;
			least = load;
			best = seat;
		}
	}
	return best;
}

void start_as_rival(struct board *board, enum rival rival, struct error *error)
{
	board_clear(board);
	for (int movable = 0; movable < 2; movable++) {
		for (uint32_t i = 0; i < board->fleet->workload_count; i++) {
			if (board->fleet->workloads[i].movable != movable)
				continue;
			board_seat(board, i, rival_seat(board, i, rival), error);
			if (board->seats[i].host == NO_HOST)
				return;
		}
	}
}

static int compare_difficulty(const void *left, const void *right)
{
	const struct workload *const a = *(const struct workload *const *)left;
	const struct workload *const b = *(const struct workload *const *)right;

	if (a->movable != b->movable)
		return a->movable - b->movable;
	if (a->vcpus != b->vcpus)
		return a->vcpus > b->vcpus ? -1 : 1;
	if (a->memory_gib != b->memory_gib)
		return a->memory_gib > b->memory_gib ? -1 : 1;
	if (a->max_degradation != b->max_degradation)
		return a->max_degradation < b->max_degradation ? -1 : 1;
	return COMPARE(a, b);
}

/* Goes round the hosts from the first one given. Only so many of those in use are weighed; an empty
 * one costs next to nothing. */
static bool seat_on_best(struct board *board, const struct aim *aim, uint32_t workload,
			 size_t first, size_t tries, struct error *error)
{
	const size_t count = board->fleet->host_count;
	struct offer best = { .seat = NO_SEAT };
	size_t empty_tries = tries > GREEDY_HOSTS_MAX ? tries : GREEDY_HOSTS_MAX;

	for (size_t i = 0; i < count; i++) {
		const uint32_t host = first + i < count ? first + i : first + i - count;
		size_t *const left = board->hosts[host].count ? &tries : &empty_tries;
		enum obstacle obstacle;

		if (!*left)
			continue;
		obstacle = offer_host(aim, board, workload, host, 1, &best, error);
		*left -= !obstacle || obstacle >= OBSTACLE_OWN_LIMIT;
	}
	board_seat(board, workload, best.seat, error);
	return best.seat.host != NO_HOST;
}

bool seat_anywhere(struct board *board, const struct aim *aim, uint32_t workload,
		   struct error *error)
{
	return seat_on_best(board, aim, workload, 0, SIZE_MAX, error);
}

static void seat_at_home(struct board *board, const struct aim *aim, uint32_t workload,
			 struct error *error)
{
	const uint32_t home = board->fleet->workloads[workload].home;
	struct offer offer = { .seat = NO_SEAT };

	if (home != NO_HOST)
		offer_host(aim, board, workload, home, 1, &offer, error);
	board_seat(board, workload, offer.seat, error);
}

void start_greedily(struct board *board, const struct aim *aim, bool keep_homes,
		    struct ct_random *random, struct error *error)
{
	const struct fleet *const fleet = board->fleet;
	const size_t count = fleet->workload_count;
	const struct workload **const order = xcalloc(count, sizeof(*order));
	const uint64_t start = board->effort;

	for (size_t i = 0; i < count; i++)
		order[i] = &fleet->workloads[i];
	qsort(order, count, sizeof(*order), compare_difficulty);
	board_clear(board);
	for (size_t i = 0; keep_homes && i < count; i++)
		seat_at_home(board, aim, order[i] - fleet->workloads, error);
	for (size_t i = 0; i < count; i++) {
		const uint32_t workload = order[i] - fleet->workloads;
		const bool behind = board->effort - start > GREEDY_EFFORT / count * (i + 1);

		if (board->seats[workload].host == NO_HOST)
			seat_on_best(board, aim, workload,
				     ct_random_below(random, fleet->host_count),
				     behind ? GREEDY_HOSTS_MIN : GREEDY_HOSTS_MAX, error);
	}
	free(order);
}
