#include "user/monitor/aggregator.h"

#include <stdlib.h>
#include <unistd.h>

#include "user/base/compare.h"
#include "user/base/memory.h"

/* A cgroup in or below which a tenant ran. A quota can sit at any level of a tenant. */
struct cgroup_use {
	struct cgroup *cgroup;
	const struct cgroup *home;
};

/* Whether the mount is that of a cgroup namespace: only the host's root has no cgroup.events. */
static bool is_namespaced(const char *mount)
{
	char *const path = xasprintf("%s/cgroup.events", mount);
	const bool found = access(path, F_OK) == 0;

	free(path);
	return found;
}

void aggregator_init(struct aggregator *aggregator, const char *mount,
		     const struct monitor_options *options)
{
	*aggregator = (struct aggregator){ .cgroups = cgroups_new(mount),
					   .tenant_map = tenant_map_new(options) };
	/* What runs outside a container cannot be found, and is no loss to those watched inside. */
	aggregator->ignores_unowned = options->watched_only && is_namespaced(mount);
}

void aggregator_release(struct aggregator *aggregator)
{
	tenant_map_free(aggregator->tenant_map);
	cgroups_free(aggregator->cgroups);
	cgroup_statistic_close(&aggregator->host_io);
	cgroup_statistic_close(&aggregator->host_memory);
	free(aggregator->active);
	free(aggregator->uses);
	free(aggregator->samples);
}

void aggregator_charge(struct aggregator *aggregator, const struct slot *slot, int place)
{
	struct cgroup *cgroup = cgroups_find(aggregator->cgroups, slot->owner.cgroup_id), *home;
	struct accumulator *accumulator;

	if (!cgroup) {
		if (!aggregator->ignores_unowned && slot->cpu_ns > 0)
			aggregator->unowned_ns += slot->cpu_ns;
		return;
	}
	accumulator = tenant_map_accumulator(aggregator->tenant_map, cgroup, &slot->owner, &home);
	if (!accumulator)
		return;
	if (!accumulator->active)
		*APPEND(aggregator->active, aggregator->active_count) = accumulator;
	accumulator_charge(accumulator, slot, place, &aggregator->layout);
	for (; home && cgroup != home->parent && !cgroup->in_use; cgroup = cgroup->parent) {
		cgroup->in_use = true;
		*APPEND(aggregator->uses, aggregator->use_count) =
			(struct cgroup_use){ cgroup, home };
	}
}

/* Pressure covers all below a cgroup, but throttling is its own. The root has neither: its files
 * speak of the whole host. */
static void add_stalls(const struct aggregator *aggregator, const struct cgroup_use *use,
		       int64_t counts[COUNT_KINDS], bool *throttling_lost)
{
	const char *const mount = cgroups_mount(aggregator->cgroups);
	struct cgroup *const cgroup = use->cgroup;
	int64_t *const sum_ns = &counts[COUNT_THROTTLED_NS];
	int64_t throttled_ns;

	if (!cgroup->parent)
		return;
	throttled_ns =
		cgroup_statistic_read(&cgroup->throttled, COUNT_THROTTLED_NS, mount, cgroup->path);
	if (throttled_ns != UNKNOWN)
		*sum_ns = throttled_ns + (*sum_ns == UNKNOWN ? 0 : *sum_ns);
	else if (cgroup->throttled.total_us) /* The others alone would be a partial sum. */
		*throttling_lost = true;
	if (cgroup != use->home)
		return;
	counts[COUNT_IO_PRESSURE_NS] =
		cgroup_statistic_read_pressure(&cgroup->io_pressure, &aggregator->host_io,
					       COUNT_IO_PRESSURE_NS, mount, cgroup->path);
	counts[COUNT_MEMORY_PRESSURE_NS] =
		cgroup_statistic_read_pressure(&cgroup->memory_pressure, &aggregator->host_memory,
					       COUNT_MEMORY_PRESSURE_NS, mount, cgroup->path);
}

static void read_stalls(struct aggregator *aggregator, const struct interval *interval)
{
	bool *const throttling_lost = xcalloc(interval->sample_count, sizeof(bool));
	const char *const mount = cgroups_mount(aggregator->cgroups);

	cgroup_statistic_read(&aggregator->host_io, COUNT_IO_PRESSURE_NS, mount, "");
	cgroup_statistic_read(&aggregator->host_memory, COUNT_MEMORY_PRESSURE_NS, mount, "");
	for (size_t i = 0; i < aggregator->use_count; i++) {
		const struct cgroup_use *const use = &aggregator->uses[i];
		struct sample *const sample =
			interval_sample(interval, use->home->accumulator->tenant.id);

		add_stalls(aggregator, use, sample->counts,
			   &throttling_lost[sample - interval->samples]);
		use->cgroup->in_use = false;
	}
	for (size_t i = 0; i < interval->sample_count; i++)
		if (throttling_lost[i])
			interval->samples[i].counts[COUNT_THROTTLED_NS] = UNKNOWN;
	free(throttling_lost);
}

static int compare_accumulators(const void *a, const void *b)
{
	const uint32_t left = (*(struct accumulator *const *)a)->tenant.id;
	const uint32_t right = (*(struct accumulator *const *)b)->tenant.id;

	return COMPARE(left, right);
}

struct interval aggregator_end_interval(struct aggregator *aggregator)
{
	struct interval interval = { .lost_ns = aggregator->unowned_ns,
				     .sample_count = aggregator->active_count };

	cgroups_sweep(aggregator->cgroups);
	tenant_map_sweep(aggregator->tenant_map);
	aggregator->samples =
		xreallocarray(aggregator->samples, aggregator->active_count, sizeof(struct sample));
	interval.samples = aggregator->samples;
	if (aggregator->active_count)
		qsort(aggregator->active, aggregator->active_count, sizeof(*aggregator->active),
		      compare_accumulators);
	for (size_t i = 0; i < aggregator->active_count; i++) {
		tenant_map_revise(aggregator->active[i]);
		interval.samples[i] =
			accumulator_end_interval(aggregator->active[i], &aggregator->layout);
	}
	read_stalls(aggregator, &interval);
	aggregator->active_count = aggregator->use_count = 0;
	aggregator->unowned_ns = 0;
	return interval;
}
