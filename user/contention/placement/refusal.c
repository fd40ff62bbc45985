#include "user/contention/placement/refusal.h"

#include <math.h>
#include <stdlib.h>

#include "user/base/error.h"
#include "user/base/memory.h"
#include "user/contention/placement/candidate.h"

static void describe(FILE *stream, const struct fleet *fleet, const struct workload *workload,
		     const struct aim *aim, enum obstacle obstacle)
{
	switch (obstacle) {
	case OBSTACLE_FIXED:
		fputs("it is not movable", stream);
		break;
	case OBSTACLE_PROFILE:
		fprintf(stream, "its profile '%s' is missing for the host type", workload->profile);
		break;
	case OBSTACLE_VCPUS:
		fprintf(stream, "its %g vcpus do not fit", workload->vcpus);
		break;
	case OBSTACLE_MEMORY:
		fprintf(stream, "its %g GiB of memory do not fit", workload->memory_gib);
		break;
	case OBSTACLE_GROUP:
		fprintf(stream, "its anti-affinity group '%s' has a member already",
			fleet->groups[workload->group]);
		break;
	case OBSTACLE_OWN_LIMIT:
		fprintf(stream, "it would pass its max_degradation of %g%%",
			100 * workload->max_degradation);
		break;
	case OBSTACLE_OTHERS_LIMIT:
		fputs("it would push a neighbour past its max_degradation", stream);
		break;
	default:
		fprintf(stream, "it would fit, but --max-moves %ju allows no further move",
			(uintmax_t)aim->max_moves);
	}
}

static int refuse_workload(struct board *board, const struct aim *aim, uint32_t index,
			   const char *verdict, struct error *error)
{
	const struct fleet *const fleet = board->fleet;
	const struct workload *const workload = &fleet->workloads[index];
	size_t counts[OBSTACLE_COUNT] = { 0 }, size;
	const char *examples[OBSTACLE_COUNT] = { 0 };
	char *reasons;
	FILE *const stream = xmemstream(&reasons, &size);

	for (uint32_t host = 0; host < fleet->host_count; host++) {
		struct offer offer = { .seat = NO_SEAT };
		const enum obstacle obstacle =
			offer_host(aim, board, index, host, 1, &offer, error);

		counts[obstacle]++;
		examples[obstacle] = fleet->hosts[host].name;
	}
	for (enum obstacle obstacle = OBSTACLE_COUNT - 1; obstacle > OBSTACLE_NONE; obstacle--) {
		if (!counts[obstacle])
			continue;
		if (counts[obstacle] == 1)
			fprintf(stream, "for '%s', ", examples[obstacle]);
		else
			fprintf(stream, "for %zu hosts, ", counts[obstacle]);
		describe(stream, fleet, workload, aim, obstacle);
		fputs("; ", stream);
	}
	fclose(stream);
	note_warning(error, "%s:%zu: %s '%s': %srelax that, or add a host", fleet->workload_source,
		     workload->line, verdict, workload->name, reasons);
	free(reasons);
	return -ENOSPC;
}

static int check_totals(const struct fleet *fleet, struct error *error)
{
	double vcpus = 0, memory_gib = 0, vcpus_offered = 0, memory_offered_gib = 0;

	for (size_t i = 0; i < fleet->workload_count; i++) {
		vcpus += fleet->workloads[i].vcpus;
		memory_gib += fleet->workloads[i].memory_gib;
	}
	for (size_t i = 0; i < fleet->host_count; i++) {
		vcpus_offered += fleet->hosts[i].cpus * fleet->hosts[i].overcommit;
		memory_offered_gib += fleet->hosts[i].memory_gib;
	}
	if (exceeds(vcpus, vcpus_offered))
		return fail(
			error, -ENOSPC,
			"the workloads need %g vcpus, but the hosts' capacity is %g; add CPUs, or "
			"raise the overcommit",
			vcpus, vcpus_offered);
	if (exceeds(memory_gib, memory_offered_gib))
		return fail(
			error, -ENOSPC,
			"the workloads need %g GiB of memory, but the hosts' capacity is %g; add "
			"a host",
			memory_gib, memory_offered_gib);
	return 0;
}

static int check_groups(const struct fleet *fleet, struct error *error)
{
	size_t *const sizes = xcalloc(fleet->group_count, sizeof(*sizes));
	int err = 0;

	for (size_t i = 0; i < fleet->workload_count; i++)
		if (fleet->workloads[i].group != NO_GROUP)
			sizes[fleet->workloads[i].group]++;
	for (size_t i = 0; !err && i < fleet->group_count; i++)
		if (sizes[i] > fleet->host_count)
			err = fail(error, -ENOSPC,
				   "the anti-affinity group '%s' needs %zu hosts, but %s has %zu; "
				   "split the group, or add hosts",
				   fleet->groups[i], sizes[i], fleet->host_source,
				   fleet->host_count);
	free(sizes);
	return err;
}

static bool fits_alone(struct board *board, uint32_t workload)
{
	for (uint32_t host = 0; host < board->fleet->host_count; host++)
		if (!board_admits(board, workload, host))
			return true;
	return false;
}

int refuse_the_impossible(struct board *board, struct error *error)
{
	const struct aim aim = { .ceiling = INFINITY, .max_moves = NO_MOVE_LIMIT };
	int err;

	for (uint32_t i = 0; i < board->fleet->workload_count; i++)
		if (!fits_alone(board, i))
			return refuse_workload(board, &aim, i, "even an empty host cannot take",
					       error);
	err = check_totals(board->fleet, error);
	return err ? err : check_groups(board->fleet, error);
}

int refuse_the_unseated(struct board *board, const struct place_request *request,
			struct error *error)
{
	const struct aim aim = { .ceiling = INFINITY, .max_moves = request->max_moves };
	char *const verdict = xasprintf("at best %zu of %zu workloads found a place, and not",
					board->seated, board->fleet->workload_count);
	uint32_t workload = 0;
	int err;

	while (board->seats[workload].host != NO_HOST)
		workload++;
	err = refuse_workload(board, &aim, workload, verdict, error);
	free(verdict);
	return err;
}
