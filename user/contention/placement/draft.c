#include "user/contention/placement/draft.h"

#include <assert.h>
#include <stdlib.h>

#include "user/base/memory.h"

#define SLACK 1e-7 /* In vCPUs or GiB: what running sums of shares may be off by. */

void draft_init(struct draft *draft, const struct fleet *fleet, struct host_models *models)
{
	const size_t count = fleet->workload_count;

	*draft = (struct draft){
		.fleet = fleet,
		.models = models,
		.positions = xcalloc(count, sizeof(*draft->positions)),
		.pressures = xcalloc(count, sizeof(*draft->pressures)),
		.degradations = xcalloc(count, sizeof(*draft->degradations)),
		.hosts = xcalloc(fleet->host_count, sizeof(*draft->hosts)),
		.neighbours = xcalloc(count, sizeof(*draft->neighbours)),
	};
	for (size_t i = 0; i < count; i++)
		draft->positions[i] = NO_POSITION;
	for (size_t i = 0; i < fleet->host_count; i++) {
		draft->hosts[i].cache_vcpus = xcalloc(fleet->hosts[i].caches, sizeof(double));
		draft->hosts[i].node_memory_gib = xcalloc(fleet->hosts[i].nodes, sizeof(double));
	}
}

void draft_release(struct draft *draft)
{
	for (size_t i = 0; i < draft->fleet->host_count; i++) {
		free(draft->hosts[i].members);
		free(draft->hosts[i].cache_vcpus);
		free(draft->hosts[i].node_memory_gib);
	}
	free(draft->positions);
	free(draft->pressures);
	free(draft->degradations);
	free(draft->hosts);
	free(draft->neighbours);
}

size_t draft_find_neighbours(struct draft *draft, uint32_t workload, struct position position)
{
	const struct occupancy *const occupancy = &draft->hosts[position.host];
	size_t count = 0;

	for (size_t i = 0; i < occupancy->count; i++) {
		const uint32_t other = occupancy->members[i];
		const struct position theirs = draft->positions[other];

		draft->neighbours[count].other = other;
		count += (other != workload) & (theirs.first < position.first + position.width) &
			 (position.first < theirs.first + theirs.width);
	}
	draft->effort += occupancy->count / 2;
	return count;
}

size_t draft_find_pressures(struct draft *draft, uint32_t workload, struct position position)
{
	const size_t count = draft_find_neighbours(draft, workload, position);

	draft->effort += host_models_pressures(draft->models, position.host, workload,
					       draft->neighbours, count);
	return count;
}

/* Adds (sign 1) or takes away (-1) all that a workload brings to a position. */
static void account(struct draft *draft, uint32_t index, struct position position, int sign)
{
	const struct workload *const workload = &draft->fleet->workloads[index];
	const struct host *const host = &draft->fleet->hosts[position.host];
	const struct mix_model *const mix_model = host_models_model(draft->models, position.host);
	const unsigned node = node_of(host, position.first), nodes = nodes_spanned(host, position);
	const size_t count = draft_find_pressures(draft, index, position);
	struct occupancy *const occupancy = &draft->hosts[position.host];
	double suffered = 0;

	for (size_t i = 0; i < count; i++) {
		const uint32_t other = draft->neighbours[i].other;

		suffered += draft->neighbours[i].suffered;
		draft->pressures[other] += sign * (double)draft->neighbours[i].caused;
		draft->degradations[other] =
			mix_model_degradation(mix_model, draft->pressures[other]);
	}
	draft->pressures[index] = sign > 0 ? suffered : 0;
	draft->degradations[index] = mix_model_degradation(mix_model, draft->pressures[index]);
	for (unsigned i = 0; i < position.width; i++)
		occupancy->cache_vcpus[position.first + i] +=
			sign * workload->vcpus / position.width;
	for (unsigned i = 0; i < nodes; i++)
		occupancy->node_memory_gib[node + i] += sign * workload->memory_gib / nodes;
	occupancy->vcpus += sign * workload->vcpus;
	occupancy->memory_gib += sign * workload->memory_gib;
	draft->placed += sign;
	draft->hosts_used += occupancy->count ? 0 : sign;
	draft->moves += has_moved(workload, position) ? sign : 0;
	draft->extra_nodes += sign * (int)(nodes - 1);
}

void draft_add(struct draft *draft, uint32_t workload, struct position position)
{
	if (position.host == NO_HOST)
		return;
	account(draft, workload, position, 1);
	*APPEND(draft->hosts[position.host].members, draft->hosts[position.host].count) = workload;
	draft->positions[workload] = position;
}

void draft_remove(struct draft *draft, uint32_t workload)
{
	const struct position position = draft->positions[workload];
	struct occupancy *occupancy;
	uint32_t *member;

	if (position.host == NO_HOST)
		return;
	occupancy = &draft->hosts[position.host];
	for (member = occupancy->members; *member != workload;)
		member++;
	*member = occupancy->members[--occupancy->count];
	draft->positions[workload] = NO_POSITION;
	account(draft, workload, position, -1);
}

void draft_clear(struct draft *draft)
{
	struct draft empty;

	draft_init(&empty, draft->fleet, draft->models);
	empty.effort = draft->effort;
	draft_release(draft);
	*draft = empty;
}

enum obstacle draft_admits(struct draft *draft, uint32_t index, uint32_t host_index)
{
	const struct workload *const workloads = draft->fleet->workloads;
	const struct workload *const workload = &workloads[index];
	const struct host *const host = &draft->fleet->hosts[host_index];
	const struct occupancy *const occupancy = &draft->hosts[host_index];

	draft->effort++;
	if (!workload->movable && host_index != workload->home)
		return OBSTACLE_FIXED;
	if (!host_models_cover(draft->models, host_index, index))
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

enum obstacle draft_has_room(const struct draft *draft, uint32_t index, struct position position)
{
	const struct workload *const workload = &draft->fleet->workloads[index];
	const struct host *const host = &draft->fleet->hosts[position.host];
	const struct occupancy *const occupancy = &draft->hosts[position.host];
	const double cpus = (double)host->cpus / host->caches,
		     vcpus = workload->vcpus / position.width;
	const unsigned node = node_of(host, position.first), nodes = nodes_spanned(host, position);

	if (vcpus > cpus + SLACK) /* However overcommitted the host, its own vCPUs share no CPU. */
		return OBSTACLE_VCPUS;
	for (unsigned i = 0; i < position.width; i++)
		if (occupancy->cache_vcpus[position.first + i] + vcpus >
		    cpus * host->overcommit + SLACK)
			return OBSTACLE_VCPUS;
	for (unsigned i = 0; i < nodes; i++)
		if (occupancy->node_memory_gib[node + i] + workload->memory_gib / nodes >
		    host->memory_gib / host->nodes + SLACK)
			return OBSTACLE_MEMORY;
	return OBSTACLE_NONE;
}

bool position_advance(const struct host *host, struct position *position)
{
	const unsigned per_node = host->caches / host->nodes;
	unsigned offset;

	assert(per_node);
	offset = position->first % per_node;
	position->first += offset + position->width < per_node ? 1 : per_node - offset;
	return position->first + position->width <= host->caches;
}

unsigned draft_narrowest(struct draft *draft, uint32_t workload, uint32_t host_index,
			 unsigned at_least)
{
	const struct host *const host = &draft->fleet->hosts[host_index];
	const unsigned per_node = host->caches / host->nodes;

	for (unsigned width = 1; width <= host->caches; width += width < per_node ? 1 : per_node) {
		struct position position = { host_index, 0, width };

		if (width < at_least)
			continue;
		do {
			draft->effort += 2 + width;
			if (!draft_has_room(draft, workload, position))
				return width;
		} while (position_advance(host, &position));
	}
	return 0;
}
