#include "user/monitor/aggregator.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "user/base/compare.h"
#include "user/base/memory.h"

#define REFAULT_INTERVALS 16

struct active_tenant {
	struct accumulator *accumulator;
	struct cgroup *cgroup; /* Its home, or else the one that it runs in. */
	bool is_home;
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
	*aggregator = (struct aggregator){ .mounts.v2 = xstrdup(mount),
					   .cgroups = cgroups_new(&aggregator->mounts),
					   .mapper = tenant_mapper_new(options),
					   .limits = limits_new(&aggregator->mounts) };
	/* What runs outside a container cannot be found, and is no loss to those watched inside. */
	aggregator->ignores_unowned = options->watched_only && is_namespaced(mount);
}

static void forget_samples(struct aggregator *aggregator)
{
	while (aggregator->sample_count)
		free(aggregator->samples[--aggregator->sample_count].limits);
}

void aggregator_release(struct aggregator *aggregator)
{
	tenant_mapper_free(aggregator->mapper);
	cgroups_free(aggregator->cgroups);
	for (enum count kind = 0; kind < COUNT_EVENT; kind++)
		cgroup_statistic_close(&aggregator->host[kind]);
	free(aggregator->active);
	free(aggregator->recent);
	devices_release(&aggregator->devices);
	limits_free(aggregator->limits);
	free(aggregator->mounts.v2);
	free(aggregator->mounts.v1_cpu);
	free(aggregator->mounts.v1_memory);
	forget_samples(aggregator);
	free(aggregator->samples);
}

static void join(struct cgroup *cgroup, struct cgroup *home)
{
	if (cgroup == home || cgroup->member_of == home)
		return;
	if (cgroup->member_of)
		LIST_REMOVE(cgroup, membership);
	LIST_INSERT_HEAD(&home->members, cgroup, membership);
	cgroup->member_of = home;
}

/* Gives the owner's tenant a sample in this interval. NULL if it is unknown or not reported. */
static struct accumulator *activate(struct aggregator *aggregator, const struct owner *owner)
{
	struct cgroup *const cgroup = cgroups_find(aggregator->cgroups, KEY_CGROUP_ID(owner->key));
	struct cgroup *home;
	struct accumulator *const accumulator =
		cgroup ? tenant_mapper_accumulator(aggregator->mapper, cgroup, owner, &home) : NULL;

	if (accumulator && home)
		join(cgroup, home);
	if (!accumulator || accumulator->active)
		return accumulator;
	accumulator->active = true;
	(home ? home : cgroup)->in_use = true;
	*APPEND(aggregator->active, aggregator->active_count) =
		(struct active_tenant){ accumulator, home ? home : cgroup, home != NULL };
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

void aggregator_charge_io(struct aggregator *aggregator, const struct device_user *user,
			  const struct device_sums *sums)
{
	const struct accumulator *const accumulator =
		activate(aggregator, &(struct owner){ .key = user->key });
	struct device_io io = { .read_bytes = (int64_t)sums->read_bytes,
				.written_bytes = (int64_t)sums->written_bytes,
				.requests = (int64_t)sums->requests };

	memcpy(io.name, user->device, sizeof(io.name) - 1);
	if (accumulator)
		devices_charge(&aggregator->devices, accumulator->tenant.id, &io);
}

/* Leaves the growth for the next read. */
static bool has_grown(const struct aggregator *aggregator, const struct cgroup *cgroup,
		      struct cgroup_statistic *statistic, const struct count_spec *spec)
{
	const int64_t total = statistic->total;

	if (cgroup_statistic_read(statistic, spec, &aggregator->mounts, cgroup->path) <= 0)
		return false;
	statistic->total = total;
	return true;
}

static bool has_stalled(const struct aggregator *aggregator, struct cgroup *cgroup)
{
	for (enum count kind = COUNT_IO_PRESSURE_NS; kind <= COUNT_MEMORY_PRESSURE_NS; kind++)
		if (!cgroup_statistic_stands_still(&cgroup->statistics[kind],
						   &aggregator->host[kind]) &&
		    has_grown(aggregator, cgroup, &cgroup->statistics[kind], &count_specs[kind]))
			return true;
	return cgroup->cpu_pressure.known &&
	       has_grown(aggregator, cgroup, &cgroup->cpu_pressure, &cpu_pressure_spec);
}

/* A task must run to begin a stall. So a tenant that stalls without running had a sample in the
 * last interval, or has been stalled from the start, and the other idle ones cost nothing. */
static void activate_stalled(struct aggregator *aggregator)
{
	if (!aggregator->intervals)
		aggregator->recent = cgroups_leaves(aggregator->cgroups, &aggregator->recent_count);
	for (size_t i = 0; i < aggregator->recent_count; i++) {
		struct cgroup *const cgroup = aggregator->recent[i];

		if (cgroup->parent && !cgroup->removed_ns &&
		    !(cgroup->accumulator && cgroup->accumulator->active) &&
		    has_stalled(aggregator, cgroup))
			activate(aggregator, &(struct owner){ .key = TENANT_KEY(cgroup->id, 0) });
	}
	aggregator->recent_count = 0;
}

/* memory.stat is dear, and a refault nearly always comes with a read or a stall. */
static bool can_put_off(const struct aggregator *aggregator, const struct sample *sample,
			enum count kind)
{
	return kind == COUNT_REFAULTS && !sample->counts[COUNT_READ_BYTES] &&
	       sample->counts[COUNT_MEMORY_PRESSURE_NS] <= 0 &&
	       (aggregator->intervals + sample->tenant->id) % REFAULT_INTERVALS;
}

static void read_statistics(const struct aggregator *aggregator, struct cgroup *home,
			    struct sample *sample)
{
	for (enum count kind = 0; kind < COUNT_EVENT; kind++) {
		struct cgroup_statistic *const statistic = &home->statistics[kind];

		if (!count_specs[kind].cgroup.file)
			continue;
		if (cgroup_statistic_stands_still(statistic, &aggregator->host[kind]) ||
		    (statistic->known && can_put_off(aggregator, sample, kind))) {
			sample->counts[kind] = 0;
			continue;
		}
		statistic->host_total = aggregator->host[kind].total;
		sample->counts[kind] = cgroup_statistic_read(statistic, &count_specs[kind],
							     &aggregator->mounts, home->path);
	}
	/* Only a task that was preempted, or has not run yet, can have been left waiting. */
	if (sample->counts[COUNT_PREEMPTIONS] || !sample->counts[COUNT_CPU_NS])
		cgroup_statistic_read(&home->cpu_pressure, &cpu_pressure_spec, &aggregator->mounts,
				      home->path);
	else
		home->cpu_pressure.known = false;
}

/* The counts add up, but stalls may overlap, so the longest stands for them all. */
static void read_siblings(struct aggregator *aggregator, const struct cgroup *home,
			  struct sample *sample)
{
	const struct sample blank = *sample;
	bool first = true;

	for (struct cgroup *it = LIST_FIRST(&home->members); it; it = LIST_NEXT(it, membership)) {
		struct sample part = blank;

		if (it->removed_ns)
			continue;
		limits_add(aggregator->limits, &it->limit_sources, it->path, sample);
		if (it->parent != home)
			continue;
		read_statistics(aggregator, it, &part);
		*APPEND(aggregator->recent, aggregator->recent_count) = it;
		for (enum count kind = 0; kind < COUNT_EVENT; kind++) {
			const int64_t sum = first ? 0 : sample->counts[kind];

			if (count_specs[kind].cgroup.file)
				sample->counts[kind] =
					count_specs[kind].is_time && part.counts[kind] != UNKNOWN &&
							sum != UNKNOWN
						? MAX(sum, part.counts[kind])
						: count_sum(sum, part.counts[kind]);
		}
		first = false;
	}
}

static struct sample sample_of(struct aggregator *aggregator, const struct active_tenant *active)
{
	struct cgroup *const cgroup = active->cgroup;
	struct cgroup *member;
	struct sample sample;

	tenant_mapper_revise(active->accumulator);
	sample = accumulator_end_interval(active->accumulator, &aggregator->layout);
	cgroup->in_use = false;
	if (cgroup->of_siblings)
		read_siblings(aggregator, cgroup, &sample);
	if (cgroup->removed_ns && !cgroup->limit_sources.v2)
		return sample;
	limits_add(aggregator->limits, &cgroup->limit_sources, cgroup->path, &sample);
	if (!active->is_home || cgroup->removed_ns)
		return sample;
	LIST_FOREACH(member, &cgroup->members, membership)
	if (!member->removed_ns)
		limits_add(aggregator->limits, &member->limit_sources, member->path, &sample);
	if (cgroup->parent) { /* The root's files speak of the whole host. */
		read_statistics(aggregator, cgroup, &sample);
		*APPEND(aggregator->recent, aggregator->recent_count) = cgroup;
	}
	return sample;
}

static int compare_tenants(const void *a, const void *b)
{
	const struct active_tenant *const left = a, *const right = b;

	return COMPARE(left->accumulator->tenant.id, right->accumulator->tenant.id);
}

struct interval aggregator_end_interval(struct aggregator *aggregator)
{
	struct interval interval = { .lost_ns = aggregator->unowned_ns };

	forget_samples(aggregator);
	for (enum count kind = 0; kind < COUNT_EVENT; kind++)
		if (count_specs[kind].cgroup.follows_host)
			cgroup_statistic_read(&aggregator->host[kind], &count_specs[kind],
					      &aggregator->mounts, "");
	activate_stalled(aggregator);
	cgroups_sweep(aggregator->cgroups);
	tenant_mapper_sweep(aggregator->mapper);
	limits_begin_interval(aggregator->limits);
	interval.sample_count = aggregator->sample_count = aggregator->active_count;
	interval.samples = aggregator->samples =
		xreallocarray(aggregator->samples, interval.sample_count, sizeof(struct sample));
	if (interval.sample_count)
		qsort(aggregator->active, interval.sample_count, sizeof(*aggregator->active),
		      compare_tenants);
	for (size_t i = 0; i < interval.sample_count; i++)
		interval.samples[i] = sample_of(aggregator, &aggregator->active[i]);
	devices_end_interval(&aggregator->devices, &interval, aggregator->layout.knows.requests);
	aggregator->active_count = 0;
	aggregator->unowned_ns = 0;
	aggregator->intervals++;
	return interval;
}
