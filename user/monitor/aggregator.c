#include "user/monitor/aggregator.h"

#include <stdlib.h>
#include <unistd.h>

#include "user/base/compare.h"
#include "user/base/memory.h"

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
	free(aggregator->homes);
	free(aggregator->samples);
}

/* Gives the owner's tenant a sample in this interval. NULL if it is unknown or not reported. */
static struct accumulator *activate(struct aggregator *aggregator, const struct owner *owner)
{
	struct cgroup *const cgroup = cgroups_find(aggregator->cgroups, KEY_CGROUP_ID(owner->key));
	struct cgroup *home;
	struct accumulator *const accumulator =
		cgroup ? tenant_mapper_accumulator(aggregator->mapper, cgroup, owner, &home) : NULL;

	if (!accumulator || accumulator->active)
		return accumulator;
	accumulator->active = true;
	*APPEND(aggregator->active, aggregator->active_count) = accumulator;
	if (home) {
		home->in_use = true;
		*APPEND(aggregator->homes, aggregator->home_count) = home;
	}
	return accumulator;
}

void aggregator_charge(struct aggregator *aggregator, const struct slot *slot,
		       const struct cpu_place *cpu)
{
	struct accumulator *const accumulator = activate(aggregator, &slot->owner);

	if (accumulator)
		accumulator_charge(accumulator, slot, cpu, &aggregator->layout);
	else if (!aggregator->ignores_unowned && slot->cpu_ns > 0 &&
		 !cgroups_find(aggregator->cgroups, KEY_CGROUP_ID(slot->owner.key)))
		aggregator->unowned_ns += slot->cpu_ns;
}

void aggregator_charge_holding(struct aggregator *aggregator, const struct holding *holding)
{
	struct accumulator *const waiter =
		activate(aggregator, &(struct owner){ .key = holding->waiter });
	const struct accumulator *holder;

	if (!waiter || holding->holder == KEY_IDLE)
		return;
	if (holding->holder == KEY_QUOTA) {
		waiter->quota_wait_ns += (int64_t)holding->wait_ns;
		return;
	}
	holder = activate(aggregator, &(struct owner){ .key = holding->holder });
	accumulator_add_holder(waiter, holder ? &holder->tenant : NULL, (int64_t)holding->wait_ns);
}

/* The root cgroup is left out: its files speak of the whole host. */
static void read_cgroup_files(struct aggregator *aggregator, enum count kind,
			      const struct interval *interval)
{
	const struct count_spec *const spec = &count_specs[kind];
	const char *const mount = cgroups_mount(aggregator->cgroups);
	struct cgroup_statistic *const host = &aggregator->host[kind];

	if (spec->cgroup.follows_host)
		cgroup_statistic_read(host, kind, mount, "");
	for (size_t i = 0; i < aggregator->home_count; i++) {
		struct cgroup *const home = aggregator->homes[i];
		struct cgroup_statistic *const statistic = &home->statistics[kind];

		if (home->parent)
			interval_sample(interval, home->accumulator->tenant.id)->counts[kind] =
				spec->cgroup.follows_host
					? cgroup_statistic_read_below(statistic, host, kind, mount,
								      home->path)
					: cgroup_statistic_read(statistic, kind, mount, home->path);
	}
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
	for (size_t i = 0; i < aggregator->home_count; i++)
		aggregator->homes[i]->in_use = false;
	aggregator->active_count = aggregator->home_count = 0;
	aggregator->unowned_ns = 0;
	return interval;
}
