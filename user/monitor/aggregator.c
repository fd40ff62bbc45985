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
					   .mapper = tenant_mapper_new(options) };
	/* What runs outside a container cannot be found, and is no loss to those watched inside. */
	aggregator->ignores_unowned = options->watched_only && is_namespaced(mount);
}

void aggregator_release(struct aggregator *aggregator)
{
	tenant_mapper_free(aggregator->mapper);
	cgroups_free(aggregator->cgroups);
	for (enum count kind = 0; kind < COUNT_EVENT; kind++)
		cgroup_statistic_close(&aggregator->host[kind]);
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
	accumulator = tenant_mapper_accumulator(aggregator->mapper, cgroup, &slot->owner, &home);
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

/* The root cgroup is left out: its files speak of the whole host. */
static void read_cgroup_files(struct aggregator *aggregator, enum count kind,
			      const struct interval *interval)
{
	const struct count_spec *const spec = &count_specs[kind];
	const char *const mount = cgroups_mount(aggregator->cgroups);
	struct cgroup_statistic *const host = &aggregator->host[kind];
	bool *const partial = xcalloc(interval->sample_count, sizeof(bool));

	if (spec->cgroup.follows_host)
		cgroup_statistic_read(host, kind, mount, "");
	for (size_t i = 0; i < aggregator->use_count; i++) {
		const struct cgroup_use *const use = &aggregator->uses[i];
		struct cgroup_statistic *const statistic = &use->cgroup->statistics[kind];
		struct sample *const sample =
			interval_sample(interval, use->home->accumulator->tenant.id);
		int64_t *const sum = &sample->counts[kind], count;

		if (!use->cgroup->parent ||
		    (use->cgroup != use->home && !spec->cgroup.excludes_children))
			continue;
		count = spec->cgroup.follows_host
				? cgroup_statistic_read_below(statistic, host, kind, mount,
							      use->cgroup->path)
				: cgroup_statistic_read(statistic, kind, mount, use->cgroup->path);
		if (count != UNKNOWN)
			*sum = count + (*sum == UNKNOWN ? 0 : *sum);
		else if (statistic->total) /* The others alone would be a partial sum. */
			partial[sample - interval->samples] = true;
	}
	for (size_t i = 0; i < interval->sample_count; i++)
		if (partial[i])
			interval->samples[i].counts[kind] = UNKNOWN;
	free(partial);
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
	tenant_mapper_sweep(aggregator->mapper);
	aggregator->samples =
		xreallocarray(aggregator->samples, aggregator->active_count, sizeof(struct sample));
	interval.samples = aggregator->samples;
	if (aggregator->active_count)
		qsort(aggregator->active, aggregator->active_count, sizeof(*aggregator->active),
		      compare_accumulators);
	for (size_t i = 0; i < aggregator->active_count; i++) {
		tenant_mapper_revise(aggregator->active[i]);
		interval.samples[i] =
			accumulator_end_interval(aggregator->active[i], &aggregator->layout);
	}
	for (enum count kind = 0; kind < COUNT_EVENT; kind++)
		if (count_specs[kind].cgroup.file)
			read_cgroup_files(aggregator, kind, &interval);
	for (size_t i = 0; i < aggregator->use_count; i++)
		aggregator->uses[i].cgroup->in_use = false;
	aggregator->active_count = aggregator->use_count = 0;
	aggregator->unowned_ns = 0;
	return interval;
}
