/* Ruin and recreate (Schrimpf et al. 2000): take a few workloads off a few hosts, place each again
 * where it costs least, and keep the result by the rule of simulated annealing. No step breaks a
 * constraint; a workload that fits nowhere waits without a position for a later step. */
#include "user/contention/placement/search.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "user/base/compare.h"
#include "user/base/memory.h"
#include "user/contention/placement/first_plan.h"

/* A round ends at either limit. They count work and not time, so that a seed repeats exactly. */
#define STEPS_PER_WORKLOAD 500
#define ROUND_EFFORT UINT64_C(70000000)
#define EFFORT_OF_STEP 200

#define HOSTS_MAX 6     /* That one step picks. */
#define REMOVED_MAX 64  /* Likewise. */
#define REMOVED_USUAL 8 /* Unless it empties a host. */
#define DISPLACED_MAX 2 /* Of those removed: the unplaced ones, and again the moved ones. */

/* Smaller is better, and an earlier member counts before any later one. */
struct score {
	size_t unplaced, extra_nodes, hosts;
	double degradation; /* The worst or the sum, as the goal has it. */
	size_t moves;
};

struct placement_search {
	struct draft *draft;
	struct search_goal goal;
	struct ct_random random;
	double *host_energies, *host_degradations; /* As of the last step that was kept. */
	uint32_t worst_host;
	struct score score, best_score;
	struct position *best;
};

struct search_step {
	uint32_t removed[REMOVED_MAX];
	size_t removed_count;
	struct {
		uint32_t workload;
		struct position position;
	} before[REMOVED_MAX];
	/* Those picked, then all others that it touched. */
	uint32_t hosts[HOSTS_MAX + 2 * REMOVED_MAX];
	size_t host_count, picked_count;
};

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

static void step_ruin(struct placement_search *search, struct search_step *step)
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
static void step_recreate(struct placement_search *search, struct search_step *step)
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

static int compare_counts(const struct score *a, const struct score *b)
{
	if (a->unplaced != b->unplaced)
		return a->unplaced < b->unplaced ? -1 : 1;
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

static struct score count_up(const struct placement_search *search)
{
	const struct draft *const draft = search->draft;

	return (struct score){ .unplaced = draft->fleet->workload_count - draft->placed,
			       .extra_nodes = draft->extra_nodes,
			       .hosts = search->goal.counts_hosts ? draft->hosts_used : 0,
			       .moves = draft->moves };
}

static double combine(const struct placement_search *search, double a, double b)
{
	if (search->goal.objective == OBJECTIVE_WORST)
		return a > b ? a : b;
	return a + b;
}

static void score_host(struct placement_search *search, uint32_t host)
{
	const struct occupancy *const occupancy = &search->draft->hosts[host];
	double total = 0;

	for (size_t i = 0; i < occupancy->count; i++)
		total = combine(search, total, search->draft->degradations[occupancy->members[i]]);
	search->host_degradations[host] = total;
	search->host_energies[host] = goal_energy(&search->goal, search->draft, host);
}

/* Scores the draft, whose hosts are scored, and remembers it if it is the best so far. */
static void score_total(struct placement_search *search)
{
	struct draft *const draft = search->draft;
	double total = 0, worst = -1;

	for (uint32_t host = 0; host < draft->fleet->host_count; host++) {
		total = combine(search, total, search->host_degradations[host]);
		if (search->host_degradations[host] > worst) {
			worst = search->host_degradations[host];
			search->worst_host = host;
		}
	}
	draft->effort += draft->fleet->host_count / 4;
	search->score = count_up(search);
	search->score.degradation = total;
	if (!is_better(&search->score, &search->best_score))
		return;
	search->best_score = search->score;
	memcpy(search->best, draft->positions,
	       draft->fleet->workload_count * sizeof(*search->best));
	draft->effort += draft->fleet->workload_count / 16;
}

static void score_draft(struct placement_search *search)
{
	for (uint32_t host = 0; host < search->draft->fleet->host_count; host++)
		score_host(search, host);
	score_total(search);
}

static void return_to_best(struct placement_search *search)
{
	draft_clear(search->draft);
	for (uint32_t i = 0; i < search->draft->fleet->workload_count; i++)
		draft_add(search->draft, i, search->best[i]);
	search->best_score.unplaced = SIZE_MAX; /* The goal may have changed. */
	score_draft(search);
}

/* heat is the share by which the energy of the touched hosts may typically rise. */
static bool is_acceptable(struct placement_search *search, const struct search_step *step,
			  double heat)
{
	const struct score now = count_up(search);
	double before = 0, after = 0;

	if (compare_counts(&now, &search->score))
		return compare_counts(&now, &search->score) < 0;
	for (size_t i = 0; i < step->host_count; i++) {
		before += search->host_energies[step->hosts[i]];
		after += goal_energy(&search->goal, search->draft, step->hosts[i]);
	}
	if (fabs(after - before) <= TIE * before)
		return now.moves <= search->score.moves || now.unplaced;
	return after < before * (1 - heat * log(1 - ct_random_unit(&search->random)));
}

static void take_step(struct placement_search *search, double heat)
{
	struct search_step step;

	step.removed_count = step.host_count = 0;
	search->draft->effort += EFFORT_OF_STEP;
	step_ruin(search, &step);
	step_recreate(search, &step);
	if (is_acceptable(search, &step, heat)) {
		for (size_t i = 0; i < step.host_count; i++)
			score_host(search, step.hosts[i]);
		score_total(search);
		return;
	}
	for (size_t i = 0; i < step.removed_count; i++)
		draft_remove(search->draft, step.removed[i]);
	for (size_t i = 0; i < step.removed_count; i++)
		draft_add(search->draft, step.before[i].workload, step.before[i].position);
}

/* A large fleet gets few steps for each workload, and has none to spare for going uphill. */
static void anneal(struct placement_search *search, uint64_t effort)
{
	const double count = (double)search->draft->fleet->workload_count;
	const double heat = (search->goal.objective == OBJECTIVE_WORST ? 8 : 1) / fmax(count, 8);
	const uint64_t start = search->draft->effort;
	double progress = 0;

	return_to_best(search);
	for (size_t steps = 1; progress < 1 && !host_models_error(search->draft->models); steps++) {
		take_step(search, heat * pow(1 - progress, 3));
		progress = fmax((double)steps / (STEPS_PER_WORKLOAD * count),
				(double)(search->draft->effort - start) / (double)effort);
	}
	return_to_best(search);
}

/* Takes a reference plan as a start, as far as the constraints allow. */
static void adopt(struct placement_search *search, const struct plan *reference)
{
	struct draft *const draft = search->draft;

	if (!reference->assignments || reference->over_limit ||
	    reference->moves > search->goal.max_moves)
		return;
	draft_clear(draft);
	for (uint32_t i = 0; i < draft->fleet->workload_count; i++) {
		const struct position position = reference->assignments[i].position;

		if (!draft_admits(draft, i, position.host) && !draft_has_room(draft, i, position))
			draft_add(draft, i, position);
	}
	score_draft(search);
}

static void start(struct placement_search *search, const struct plan *references)
{
	struct draft *const draft = search->draft;
	size_t housed = 0;

	for (size_t i = 0; i < draft->fleet->workload_count; i++)
		housed += draft->fleet->workloads[i].home != NO_HOST;
	if (housed) {
		start_greedily(draft, &search->goal, true, &search->random);
		score_draft(search);
	}
	if (housed <= search->goal.max_moves) {
		start_greedily(draft, &search->goal, false, &search->random);
		score_draft(search);
	}
	for (size_t i = 0; i < REFERENCE_COUNT; i++)
		adopt(search, &references[i]);
}

/* A step sees only a few hosts, so the last positions are looked for on all. */
static bool place_the_rest(struct placement_search *search)
{
	struct draft *const draft = search->draft;

	for (uint32_t i = 0; i < draft->fleet->workload_count; i++)
		if (draft->positions[i].host == NO_HOST && !place_anywhere(draft, &search->goal, i))
			return false;
	score_draft(search);
	return true;
}

void place_search(struct draft *draft, const struct place_request *request,
		  const struct plan references[REFERENCE_COUNT])
{
	struct placement_search search = {
		.draft = draft,
		.goal = { request->objective, request->objective == OBJECTIVE_HOSTS, INFINITY,
			  request->max_moves },
		.random = ct_random_stream(request->seed, 0),
		.host_energies = xcalloc(draft->fleet->host_count, sizeof(double)),
		.host_degradations = xcalloc(draft->fleet->host_count, sizeof(double)),
		.best_score.unplaced = SIZE_MAX,
		.best = xcalloc(draft->fleet->workload_count, sizeof(*search.best)),
	};

	start(&search, references);
	anneal(&search, ROUND_EFFORT);
	/* Many placements share the least worst or the fewest hosts: take one with a low mean. */
	if (place_the_rest(&search) && request->objective != OBJECTIVE_MEAN) {
		if (request->objective == OBJECTIVE_WORST)
			search.goal.ceiling = search.score.degradation;
		search.goal.objective = OBJECTIVE_MEAN;
		anneal(&search, ROUND_EFFORT / 2);
	}
	free(search.host_energies);
	free(search.host_degradations);
	free(search.best);
}
