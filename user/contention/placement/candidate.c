#include "user/contention/placement/candidate.h"

#include <math.h>

/* The sum of eighth powers is ruled by the worst few. */
static inline double degradation_energy(const struct aim *aim, double degradation)
{
	const double square = degradation * degradation, fourth = square * square;

	return aim->objective == OBJECTIVE_WORST ? fourth * fourth : degradation;
}

/* Concave, so that load gains by leaving an emptier host for a fuller or a larger one. */
static double load_energy(const struct host *host, double vcpus, double memory_gib)
{
	const double load = vcpus / (host->cpus * host->overcommit) +
			    (memory_gib > 0 ? memory_gib / host->memory_gib : 0);

	return load > TIE ? sqrt(load) : 0;
}

double aim_energy(const struct aim *aim, const struct board *board, uint32_t host)
{
	const struct occupancy *const occupancy = &board->hosts[host];
	double energy = 0;

	if (aim->objective == OBJECTIVE_HOSTS)
		return load_energy(&board->fleet->hosts[host], occupancy->vcpus,
				   occupancy->memory_gib);
	for (size_t i = 0; i < occupancy->count; i++)
		energy += degradation_energy(aim, board->degradations[occupancy->members[i]]);
	return energy;
}

static inline bool too_slow(const struct aim *aim, const struct workload *workload,
			    double degradation)
{
	return exceeds(degradation, workload->max_degradation) ||
	       exceeds(degradation, aim->ceiling);
}

/* Checks the limits on degradation, and gives the energy that the seat adds. */
static enum obstacle price(const struct aim *aim, struct board *board, uint32_t index,
			   struct seat seat, double *energy, struct error *error)
{
	const struct workload *const workloads = board->fleet->workloads;
	const struct mix_model *const mix_model = place_models_model(board->models, seat.host);
	const struct occupancy *const occupancy = &board->hosts[seat.host];
	const size_t count = board_weigh(board, index, seat, error);
	double suffered = 0, own, added;

	for (size_t i = 0; i < count; i++)
		suffered += board->encounters[i].suffered;
	own = mix_model_degradation(mix_model, suffered);
	if (too_slow(aim, &workloads[index], own))
		return OBSTACLE_OWN_LIMIT;
	added = degradation_energy(aim, own);
	for (size_t i = 0; i < count; i++) {
		const uint32_t other = board->encounters[i].other;
		const double raised = mix_model_degradation(
			mix_model, board->pressures[other] + board->encounters[i].caused);

		if (too_slow(aim, &workloads[other], raised))
			return OBSTACLE_OTHERS_LIMIT;
		added += degradation_energy(aim, raised) -
			 degradation_energy(aim, board->degradations[other]);
	}
	if (aim->objective == OBJECTIVE_HOSTS)
		added = load_energy(&board->fleet->hosts[seat.host],
				    occupancy->vcpus + workloads[index].vcpus,
				    occupancy->memory_gib + workloads[index].memory_gib) -
			aim_energy(aim, board, seat.host);
	*energy = added;
	return OBSTACLE_NONE;
}

static bool is_better(const struct offer *offer, const struct offer *best)
{
	if (best->seat.host == NO_HOST)
		return true;
	if (offer->nodes != best->nodes)
		return offer->nodes < best->nodes;
	if (offer->opens_host != best->opens_host)
		return best->opens_host;
	if (fabs(offer->energy - best->energy) > TIE * best->energy)
		return offer->energy < best->energy;
	return best->moves && !offer->moves;
}

enum obstacle offer_host(const struct aim *aim, struct board *board, uint32_t workload,
			 uint32_t host_index, unsigned min_width, struct offer *best,
			 struct error *error)
{
	const struct host *const host = &board->fleet->hosts[host_index];
	enum obstacle obstacle = board_admits(board, workload, host_index);
	struct offer offer = { .seat.host = host_index };
	bool found = false;

	if (obstacle)
		return obstacle;
	offer.seat.width = board_narrowest(board, workload, host_index, min_width);
	if (!offer.seat.width)
		return board_has_room(board, workload,
				      (struct seat){ host_index, 0, host->caches });
	offer.nodes = nodes_spanned(host, offer.seat);
	offer.opens_host = aim->counts_hosts && !board->hosts[host_index].count;
	offer.moves = has_moved(&board->fleet->workloads[workload], offer.seat);
	do {
		if (board_has_room(board, workload, offer.seat))
			continue;
		obstacle = price(aim, board, workload, offer.seat, &offer.energy, error);
		if (!obstacle && offer.moves && board->moves >= aim->max_moves)
			return OBSTACLE_MOVES;
		if (!obstacle && is_better(&offer, best))
			*best = offer;
		found |= !obstacle;
	} while (seat_advance(host, &offer.seat));
	return found ? OBSTACLE_NONE : obstacle;
}
