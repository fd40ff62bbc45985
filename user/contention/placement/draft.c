#include "user/contention/placement/draft.h"

#include <assert.h>
#include <stdlib.h>

#include "user/base/memory.h"

#define SLACK 1e-7 /* In vCPUs or GiB: what running sums of shares may be off by. */

void board_init(struct board *board, const struct fleet *fleet, struct place_models *models)
{
	const size_t count = fleet->workload_count;

	*board = (struct board){
		.fleet = fleet,
		.models = models,
		.seats = xcalloc(count, sizeof(*board->seats)),
		.pressures = xcalloc(count, sizeof(*board->pressures)),
		.degradations = xcalloc(count, sizeof(*board->degradations)),
		.hosts = xcalloc(fleet->host_count, sizeof(*board->hosts)),
		.encounters = xcalloc(count, sizeof(*board->encounters)),
	};
	for (size_t i = 0; i < count; i++)
		board->seats[i] = NO_SEAT;
	for (size_t i = 0; i < fleet->host_count; i++) {
		board->hosts[i].cache_vcpus = xcalloc(fleet->hosts[i].caches, sizeof(double));
		board->hosts[i].node_memory_gib = xcalloc(fleet->hosts[i].nodes, sizeof(double));
	}
}

void board_release(struct board *board)
{
	for (size_t i = 0; i < board->fleet->host_count; i++) {
		free(board->hosts[i].members);
		free(board->hosts[i].cache_vcpus);
		free(board->hosts[i].node_memory_gib);
	}
	free(board->seats);
	free(board->pressures);
	free(board->degradations);
	free(board->hosts);
	free(board->encounters);
}

size_t board_meet(struct board *board, uint32_t workload, struct seat seat)
{
	const struct occupancy *const occupancy = &board->hosts[seat.host];
	size_t count = 0;

	for (size_t i = 0; i < occupancy->count; i++) {
		const uint32_t other = occupancy->members[i];
		const struct seat theirs = board->seats[other];

		board->encounters[count].other = other;
		count += (other != workload) & (theirs.first < seat.first + seat.width) &
			 (seat.first < theirs.first + theirs.width);
	}
	board->effort += occupancy->count / 2;
	return count;
}

size_t board_weigh(struct board *board, uint32_t workload, struct seat seat, struct error *error)
{
	const size_t count = board_meet(board, workload, seat);

	board->effort += place_models_weigh(board->models, seat.host, workload, board->encounters,
					    count, error);
	return count;
}

/* Adds (sign 1) or takes away (-1) all that a workload brings to a seat. */
static void account(struct board *board, uint32_t index, struct seat seat, int sign,
		    struct error *error)
{
	const struct workload *const workload = &board->fleet->workloads[index];
	const struct host *const host = &board->fleet->hosts[seat.host];
	const struct mix_model *const mix_model = place_models_model(board->models, seat.host);
	const unsigned node = node_of(host, seat.first), nodes = nodes_spanned(host, seat);
	const size_t count = board_weigh(board, index, seat, error);
	struct occupancy *const occupancy = &board->hosts[seat.host];
	double suffered = 0;

	for (size_t i = 0; i < count; i++) {
		const uint32_t other = board->encounters[i].other;

		suffered += board->encounters[i].suffered;
		board->pressures[other] += sign * (double)board->encounters[i].caused;
		board->degradations[other] =
			mix_model_degradation(mix_model, board->pressures[other]);
	}
	board->pressures[index] = sign > 0 ? suffered : 0;
	board->degradations[index] = mix_model_degradation(mix_model, board->pressures[index]);
	for (unsigned i = 0; i < seat.width; i++)
		occupancy->cache_vcpus[seat.first + i] += sign * workload->vcpus / seat.width;
	for (unsigned i = 0; i < nodes; i++)
		occupancy->node_memory_gib[node + i] += sign * workload->memory_gib / nodes;
	occupancy->vcpus += sign * workload->vcpus;
	occupancy->memory_gib += sign * workload->memory_gib;
	board->seated += sign;
	board->hosts_used += occupancy->count ? 0 : sign;
	board->moves += has_moved(workload, seat) ? sign : 0;
	board->extra_nodes += sign * (int)(nodes - 1);
}

void board_seat(struct board *board, uint32_t workload, struct seat seat, struct error *error)
{
	if (seat.host == NO_HOST)
		return;
	account(board, workload, seat, 1, error);
	*APPEND(board->hosts[seat.host].members, board->hosts[seat.host].count) = workload;
	board->seats[workload] = seat;
}

void board_lift(struct board *board, uint32_t workload, struct error *error)
{
	const struct seat seat = board->seats[workload];
	struct occupancy *occupancy;
	uint32_t *member;

	if (seat.host == NO_HOST)
		return;
	occupancy = &board->hosts[seat.host];
	for (member = occupancy->members; *member != workload;)
		member++;
	*member = occupancy->members[--occupancy->count];
	board->seats[workload] = NO_SEAT;
	account(board, workload, seat, -1, error);
}

void board_clear(struct board *board)
{
	struct board empty;

	board_init(&empty, board->fleet, board->models);
	empty.effort = board->effort;
	board_release(board);
	*board = empty;
}

enum obstacle board_admits(struct board *board, uint32_t index, uint32_t host_index)
{
	const struct workload *const workloads = board->fleet->workloads;
	const struct workload *const workload = &workloads[index];
	const struct host *const host = &board->fleet->hosts[host_index];
	const struct occupancy *const occupancy = &board->hosts[host_index];

	board->effort++;
	if (!workload->movable && host_index != workload->home)
		return OBSTACLE_FIXED;
	if (!place_models_cover(board->models, host_index, index))
		return OBSTACLE_PROFILE;
	if (workload->vcpus > host->cpus ||
	    occupancy->vcpus + workload->vcpus > host->cpus * host->overcommit + SLACK)
		return OBSTACLE_VCPUS;
	if (occupancy->memory_gib + workload->memory_gib > host->memory_gib + SLACK)
		return OBSTACLE_MEMORY;
	for (size_t i = 0; workload->group != NO_GROUP && i < occupancy->count; i++)
		if (workloads[occupancy->members[i]].group == workload->group)
			return OBSTACLE_GROUP;
	return OBSTACLE_NONE;
}

enum obstacle board_has_room(const struct board *board, uint32_t index, struct seat seat)
{
	const struct workload *const workload = &board->fleet->workloads[index];
	const struct host *const host = &board->fleet->hosts[seat.host];
	const struct occupancy *const occupancy = &board->hosts[seat.host];
	const double cpus = (double)host->cpus / host->caches, vcpus = workload->vcpus / seat.width;
	const unsigned node = node_of(host, seat.first), nodes = nodes_spanned(host, seat);

	if (vcpus > cpus + SLACK) /* However overcommitted the host, its own vCPUs share no CPU. */
		return OBSTACLE_VCPUS;
	for (unsigned i = 0; i < seat.width; i++)
		if (occupancy->cache_vcpus[seat.first + i] + vcpus >
		    cpus * host->overcommit + SLACK)
			return OBSTACLE_VCPUS;
	for (unsigned i = 0; i < nodes; i++)
		if (occupancy->node_memory_gib[node + i] + workload->memory_gib / nodes >
		    host->memory_gib / host->nodes + SLACK)
			return OBSTACLE_MEMORY;
	return OBSTACLE_NONE;
}

bool seat_advance(const struct host *host, struct seat *seat)
{
	const unsigned per_node = host->caches / host->nodes;
	unsigned offset;

	assert(per_node);
	offset = seat->first % per_node;
	seat->first += offset + seat->width < per_node ? 1 : per_node - offset;
	return seat->first + seat->width <= host->caches;
}

unsigned board_narrowest(struct board *board, uint32_t workload, uint32_t host_index,
			 unsigned at_least)
{
	const struct host *const host = &board->fleet->hosts[host_index];
	const unsigned per_node = host->caches / host->nodes;

	for (unsigned width = 1; width <= host->caches; width += width < per_node ? 1 : per_node) {
		struct seat seat = { host_index, 0, width };

		if (width < at_least)
			continue;
		do {
			board->effort += 2 + width;
			if (!board_has_room(board, workload, seat))
				return width;
		} while (seat_advance(host, &seat));
	}
	return 0;
}
