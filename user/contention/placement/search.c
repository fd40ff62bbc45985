/* Ruin and recreate (Schrimpf et al. 2000): lift a few workloads off a few hosts, seat each again
 * where it costs least, and keep the result by the rule of simulated annealing. No step breaks a
 * constraint; a workload that fits nowhere waits without a seat for a later step. */
#include "user/contention/placement/search.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "user/base/compare.h"
#include "user/base/memory.h"
#include "user/contention/placement/first_plan.h"
#include "user/contention/placement/search_step.h"

/* A round ends at either limit. They count work and not time, so that a seed repeats exactly. */
#define STEPS_PER_WORKLOAD 500
#define ROUND_EFFORT UINT64_C(70000000)
#define EFFORT_OF_STEP 200

static int compare_counts(const struct score *a, const struct score *b)
{
	if (a->unseated != b->unseated)
		return a->unseated < b->unseated ? -1 : 1;
	if (a->extra_nodes != b->extra_nodes)
		return a->extra_nodes < b->extra_nodes ? -1 : 1;
	return COMPARE(a->hosts, b->hosts);
}

static bool is_better(const struct score *a, const struct score *b)
{
	if (compare_counts(a, b))
		return compare_counts(a, b) < 0;
	if (fabs(a->degradation - b->degradation) > TIE * b->degradation)
		return a->degradation < b->degradation;
	return a->moves < b->moves;
}

static struct score count_up(const struct search *search)
{
	const struct board *const board = search->board;

	return (struct score){ .unseated = board->fleet->workload_count - board->seated,
			       .extra_nodes = board->extra_nodes,
			       .hosts = search->aim.counts_hosts ? board->hosts_used : 0,
			       .moves = board->moves };
}

static double combine(const struct search *search, double a, double b)
{
	if (search->aim.objective == OBJECTIVE_WORST)
		return a > b ? a : b;
	return a + b;
}

static void appraise_host(struct search *search, uint32_t host)
{
	const struct occupancy *const occupancy = &search->board->hosts[host];
	double total = 0;

	for (size_t i = 0; i < occupancy->count; i++)
		total = combine(search, total, search->board->degradations[occupancy->members[i]]);
	search->host_degradations[host] = total;
	search->host_energies[host] = aim_energy(&search->aim, search->board, host);
}

/* Scores the board, whose hosts are appraised, and remembers it if it is the best so far. */
static void take_stock(struct search *search)
{
	struct board *const board = search->board;
	double total = 0, worst = -1;

	for (uint32_t host = 0; host < board->fleet->host_count; host++) {
		total = combine(search, total, search->host_degradations[host]);
		if (search->host_degradations[host] > worst) {
			worst = search->host_degradations[host];
			search->worst_host = host;
		}
	}
	board->effort += board->fleet->host_count / 4;
	search->score = count_up(search);
	search->score.degradation = total;
	if (!is_better(&search->score, &search->best_score))
		return;
	search->best_score = search->score;
	memcpy(search->best, board->seats, board->fleet->workload_count * sizeof(*search->best));
	board->effort += board->fleet->workload_count / 16;
}

static void appraise_board(struct search *search)
{
	for (uint32_t host = 0; host < search->board->fleet->host_count; host++)
		appraise_host(search, host);
	take_stock(search);
}

static void return_to_best(struct search *search, struct error *error)
{
	board_clear(search->board);
	for (uint32_t i = 0; i < search->board->fleet->workload_count; i++)
		board_seat(search->board, i, search->best[i], error);
	search->best_score.unseated = SIZE_MAX; /* The aim may have changed. */
	appraise_board(search);
}

/* heat is the share by which the energy of the touched hosts may typically rise. */
static bool is_acceptable(struct search *search, const struct step *step, double heat)
{
	const struct score now = count_up(search);
	double before = 0, after = 0;

	if (compare_counts(&now, &search->score))
		return compare_counts(&now, &search->score) < 0;
	for (size_t i = 0; i < step->host_count; i++) {
		before += search->host_energies[step->hosts[i]];
		after += aim_energy(&search->aim, search->board, step->hosts[i]);
	}
	if (fabs(after - before) <= TIE * before)
		return now.moves <= search->score.moves || now.unseated;
	return after < before * (1 - heat * log(1 - ct_random_unit(&search->random)));
}

static void take_step(struct search *search, double heat, struct error *error)
{
	struct step step;

	step.lifted_count = step.host_count = 0;
	search->board->effort += EFFORT_OF_STEP;
	step_ruin(search, &step, error);
	step_recreate(search, &step, error);
	if (is_acceptable(search, &step, heat)) {
		for (size_t i = 0; i < step.host_count; i++)
			appraise_host(search, step.hosts[i]);
		take_stock(search);
	} else {
		step_undo(search->board, &step, error);
	}
}

/* A large fleet gets few steps for each workload, and has none to spare for going uphill. */
static void anneal(struct search *search, uint64_t effort, struct error *error)
{
	const double count = (double)search->board->fleet->workload_count;
	const double heat = (search->aim.objective == OBJECTIVE_WORST ? 8 : 1) / fmax(count, 8);
	const uint64_t start = search->board->effort;
	double progress = 0;

	return_to_best(search, error);
	for (size_t steps = 1; progress < 1 && !place_models_error(search->board->models);
	     steps++) {
		take_step(search, heat * pow(1 - progress, 3), error);
		progress = fmax((double)steps / (STEPS_PER_WORKLOAD * count),
				(double)(search->board->effort - start) / (double)effort);
	}
	return_to_best(search, error);
}

/* Takes a rival as a start, as far as the constraints allow. */
static void adopt(struct search *search, const struct plan *rival, struct error *error)
{
	struct board *const board = search->board;

	if (!rival->assignments || rival->over_limit || rival->moves > search->aim.max_moves)
		return;
	board_clear(board);
	for (uint32_t i = 0; i < board->fleet->workload_count; i++) {
		const struct seat seat = rival->assignments[i].seat;

		if (!board_admits(board, i, seat.host) && !board_has_room(board, i, seat))
			board_seat(board, i, seat, error);
	}
	appraise_board(search);
}

static void start(struct search *search, const struct plan *rivals, struct error *error)
{
	struct board *const board = search->board;
	size_t housed = 0;

	for (size_t i = 0; i < board->fleet->workload_count; i++)
		housed += board->fleet->workloads[i].home != NO_HOST;
	if (housed) {
		start_greedily(board, &search->aim, true, &search->random, error);
		appraise_board(search);
	}
	if (housed <= search->aim.max_moves) {
		start_greedily(board, &search->aim, false, &search->random, error);
		appraise_board(search);
	}
	for (size_t i = 0; i < RIVAL_COUNT; i++)
		adopt(search, &rivals[i], error);
}

/* A step sees only a few hosts, so the last seats are looked for on all. */
static bool seat_the_rest(struct search *search, struct error *error)
{
	struct board *const board = search->board;

	for (uint32_t i = 0; i < board->fleet->workload_count; i++)
		if (board->seats[i].host == NO_HOST &&
		    !seat_anywhere(board, &search->aim, i, error))
			return false;
	appraise_board(search);
	return true;
}

void place_search(struct board *board, const struct place_request *request,
		  const struct plan rivals[RIVAL_COUNT], struct error *error)
{
	struct search search = {
		.board = board,
		.aim = { request->objective, request->objective == OBJECTIVE_HOSTS, INFINITY,
			 request->max_moves },
		.random = ct_random_stream(request->seed, 0),
		.host_energies = xcalloc(board->fleet->host_count, sizeof(double)),
		.host_degradations = xcalloc(board->fleet->host_count, sizeof(double)),
		.best_score.unseated = SIZE_MAX,
		.best = xcalloc(board->fleet->workload_count, sizeof(*search.best)),
	};

	start(&search, rivals, error);
	anneal(&search, ROUND_EFFORT, error);
	/* Many placements share the least worst or the fewest hosts: take one with a low mean. */
	if (seat_the_rest(&search, error) && request->objective != OBJECTIVE_MEAN) {
		if (request->objective == OBJECTIVE_WORST)
			search.aim.ceiling = search.score.degradation;
		search.aim.objective = OBJECTIVE_MEAN;
		anneal(&search, ROUND_EFFORT / 2, error);
	}
	free(search.host_energies);
	free(search.host_degradations);
	free(search.best);
}
