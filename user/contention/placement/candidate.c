#include "user/contention/placement/candidate.h"

#include <math.h>

/* The sum of eighth powers is ruled by the worst few. */
static inline double degradation_energy(const struct search_goal *goal, double degradation)
{
	const double square = degradation * degradation, fourth = square * square;

	return goal->objective == OBJECTIVE_WORST ? fourth * fourth : degradation;
}

/* Concave, so that load gains by leaving an emptier host for a fuller or a larger one. */
static double load_energy(const struct host *host, double vcpus, double memory_gib)
{
	const double load = vcpus / (host->cpus * host->overcommit) +
			    (memory_gib > 0 ? memory_gib / host->memory_gib : 0);

	return load > TIE ? sqrt(load) : 0;
}

double goal_energy(const struct search_goal *goal, const struct draft *draft, uint32_t host)
{
	const struct occupancy *const occupancy = &draft->hosts[host];
	double energy = 0;

	if (goal->objective == OBJECTIVE_HOSTS)
		return load_energy(&draft->fleet->hosts[host], occupancy->vcpus,
				   occupancy->memory_gib);
	for (size_t i = 0; i < occupancy->count; i++)
		energy += degradation_energy(goal, draft->degradations[occupancy->members[i]]);
	return energy;
}

static inline bool too_slow(const struct search_goal *goal, const struct workload *workload,
			    double degradation)
{
	return exceeds(degradation, workload->max_degradation) ||
	       exceeds(degradation, goal->ceiling);
}

/* Checks the limits on degradation, and gives the energy that the position adds. */
static enum obstacle price(const struct search_goal *goal, struct draft *draft, uint32_t index,
			   struct position position, double *energy)
{
	const struct workload *const workloads = draft->fleet->workloads;
	const struct mix_model *const mix_model = host_models_model(draft->models, position.host);
	const struct occupancy *const occupancy = &draft->hosts[position.host];
	const size_t count = draft_find_pressures(draft, index, position);
	double suffered = 0, own, added;

	for (size_t i = 0; i < count; i++)
		suffered += draft->neighbours[i].suffered;
	own = mix_model_degradation(mix_model, suffered);
	if (too_slow(goal, &workloads[index], own))
		return OBSTACLE_OWN_LIMIT;
	added = degradation_energy(goal, own);
	for (size_t i = 0; i < count; i++) {
		const uint32_t other = draft->neighbours[i].other;
		const double raised = mix_model_degradation(
			mix_model, draft->pressures[other] + draft->neighbours[i].caused);

		if (too_slow(goal, &workloads[other], raised))
			return OBSTACLE_OTHERS_LIMIT;
		added += degradation_energy(goal, raised) -
			 degradation_energy(goal, draft->degradations[other]);
	}
	if (goal->objective == OBJECTIVE_HOSTS)
		added = load_energy(&draft->fleet->hosts[position.host],
				    occupancy->vcpus + workloads[index].vcpus,
				    occupancy->memory_gib + workloads[index].memory_gib) -
			goal_energy(goal, draft, position.host);
	*energy = added;
	return OBSTACLE_NONE;
}

static bool is_better(const struct candidate *candidate, const struct candidate *best)
{
	if (best->position.host == NO_HOST)
		return true;
	if (candidate->nodes != best->nodes)
		return candidate->nodes < best->nodes;
	if (candidate->opens_host != best->opens_host)
		return best->opens_host;
	if (fabs(candidate->energy - best->energy) > TIE * best->energy)
		return candidate->energy < best->energy;
	return best->moves && !candidate->moves;
}

enum obstacle candidate_try_host(const struct search_goal *goal, struct draft *draft,
				 uint32_t workload, uint32_t host_index, unsigned min_width,
				 struct candidate *best)
{
	const struct host *const host = &draft->fleet->hosts[host_index];
	enum obstacle obstacle = draft_admits(draft, workload, host_index);
	struct candidate candidate = { .position.host = host_index };
	bool found = false;

	if (obstacle)
		return obstacle;
	candidate.position.width = draft_narrowest(draft, workload, host_index, min_width);
	if (!candidate.position.width)
		return draft_has_room(draft, workload,
				      (struct position){ host_index, 0, host->caches });
	candidate.nodes = nodes_spanned(host, candidate.position);
	candidate.opens_host = goal->counts_hosts && !draft->hosts[host_index].count;
	candidate.moves = has_moved(&draft->fleet->workloads[workload], candidate.position);
	do {
		if (draft_has_room(draft, workload, candidate.position))
			continue;
		obstacle = price(goal, draft, workload, candidate.position, &candidate.energy);
		if (!obstacle && candidate.moves && draft->moves >= goal->max_moves)
			return OBSTACLE_MOVES;
		if (!obstacle && is_better(&candidate, best))
			*best = candidate;
		found |= !obstacle;
	} while (position_advance(host, &candidate.position));
	return found ? OBSTACLE_NONE : obstacle;
}
