#include "user/monitor/accumulator.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "user/base/compare.h"
#include "user/base/memory.h"

void accumulator_free(struct accumulator *accumulator)
{
	if (!accumulator)
		return;
	tenant_release(&accumulator->tenant);
	free(accumulator->vcpu_sums);
	free(accumulator->vcpus);
	free(accumulator->holders);
	free(accumulator->caches);
	free(accumulator->sample_caches);
	free(accumulator->processes);
	free(accumulator->leaf_path);
	free(accumulator->name_file.path);
	free(accumulator);
}

static void add_slot(struct slot *sums, const struct slot *slot, const struct slot_layout *layout)
{
	sums->cpu_ns += slot->cpu_ns;
	sums->wait_ns += slot->wait_ns;
	sums->switches += slot->switches;
	sums->preemptions += slot->preemptions;
	sums->longest_wait_ns = MAX(sums->longest_wait_ns, slot->longest_wait_ns);
	for (size_t i = 0; i < SLOT_BUCKETS; i++)
		sums->waits[i] += slot->waits[i];
	sums->throttled_ns += slot->throttled_ns;
	sums->read_bytes += slot->read_bytes;
	sums->written_bytes += slot->written_bytes;
	events_add(layout->counters.events, layout->counters.count, slot, sums);
}

/* The item with this key in a sorted array. A missing one is added as zeros, for the caller to give
 * it the key. */
#define ITEM_FOR(items, count, key, compare)                                                       \
	__extension__({                                                                            \
		const size_t at = lower_bound(key, items, count, sizeof(*(items)), compare);       \
		at < (count) && !compare(key, &(items)[at]) ? &(items)[at]                         \
							    : INSERT(items, count, at);            \
	})

static int compare_vcpu(const void *vcpu, const void *slot)
{
	return COMPARE(*(const uint32_t *)vcpu, ((const struct slot *)slot)->owner.vcpu);
}

static int compare_cache(const void *cache, const void *time)
{
	return COMPARE(*(const int *)cache, ((const struct cache_time *)time)->cache);
}

static int compare_process(const void *name, const void *time)
{
	return strncmp(name, ((const struct process_time *)time)->name,
		       sizeof(((struct owner *)0)->process));
}

static int compare_holder(const void *id, const void *holder)
{
	return COMPARE(*(const uint32_t *)id, ((const struct holder *)holder)->tenant_id);
}

/* Anybody's programs run in these. */
static bool names_no_program(const struct tenant *tenant)
{
	return !strcmp(tenant->kind, "user") ||
	       (!strcmp(tenant->cgroup, "/") && strcmp(tenant->kind, "vm") != 0);
}

void accumulator_charge(struct accumulator *accumulator, const struct slot *slot,
			const struct cpu_place *cpu, const struct slot_layout *layout)
{
	const struct owner *const owner = &slot->owner;

	add_slot(&accumulator->sums, slot, layout);
	if (layout->counters.has_guest_pair && !accumulator->cpi_source && KEY_VM_PID(owner->key) &&
	    !strcmp(accumulator->tenant.kind, "vm"))
		accumulator->cpi_source = CPI_PLAIN_UNLESS_GUEST;
	if (owner->vcpu) {
		struct slot *const sums = ITEM_FOR(accumulator->vcpu_sums, accumulator->vcpu_count,
						   &owner->vcpu, compare_vcpu);

		sums->owner.vcpu = owner->vcpu;
		add_slot(sums, slot, layout);
	}
	if (!slot->cpu_ns && !slot->switches) /* This CPU only moved it, or saw it arrive. */
		return;
	accumulator->places |= UINT64_C(1) << cpu->place;
	if (layout->has_caches) {
		struct cache_time *const time = ITEM_FOR(
			accumulator->caches, accumulator->cache_count, &cpu->cache, compare_cache);

		*time = (struct cache_time){ cpu->cache, time->cpu_ns + slot->cpu_ns };
	}
	if (names_no_program(&accumulator->tenant)) {
		struct process_time *const time =
			ITEM_FOR(accumulator->processes, accumulator->process_count, owner->process,
				 compare_process);

		memcpy(time->name, owner->process, sizeof(owner->process));
		time->cpu_ns += slot->cpu_ns;
	}
}

void accumulator_add_holder(struct accumulator *accumulator, const struct tenant *holder,
			    int64_t wait_ns)
{
	struct holder *entry;

	if (holder != &accumulator->tenant)
		accumulator->neighbour_wait_ns += wait_ns;
	if (!holder)
		return;
	entry = ITEM_FOR(accumulator->holders, accumulator->holder_count, &holder->id,
			 compare_holder);
	*entry = (struct holder){ holder->id, entry->wait_ns + wait_ns };
}

/* While a VM's guest mode is unknown, so is its CPI: the plain one may be the wrong one. */
static bool takes_guest_pair(struct accumulator *accumulator, const struct counters *counters)
{
	int64_t cycles;
	double share;

	if (accumulator->cpi_source == CPI_PLAIN)
		return false;
	cycles = events_total(&accumulator->sums, counters_plain_count(counters), &share);
	if (cycles > 0)
		accumulator->cpi_source = CPI_GUEST;
	return accumulator->cpi_source == CPI_GUEST || cycles == UNKNOWN;
}

/* With of_guest, the guest pair stands in for the first two events. */
static void fill_events(struct sample *sample, const struct slot *sums,
			const struct counters *counters, bool of_guest)
{
	const size_t end = of_guest ? counters->count : counters_plain_count(counters);

	for (size_t i = of_guest ? 2 : 0; i < end; i++) {
		double share = 0;

		sample->counts[counters->kinds[i]] = events_total(sums, i, &share);
		if (share && (!sample->counted || share < sample->counted))
			sample->counted = share;
	}
}

static struct sample sample_of(const struct slot *sums, const struct slot_layout *layout,
			       bool of_guest)
{
	struct sample sample = { 0 };

	for (size_t i = 0; i < COUNT_KINDS; i++)
		sample.counts[i] = UNKNOWN;
	sample.counts[COUNT_CPU_NS] = sums->cpu_ns > 0 ? sums->cpu_ns : 0;
	if (layout->knows.wait) {
		sample.counts[COUNT_WAIT_NS] = (int64_t)sums->wait_ns;
		sample.counts[COUNT_LONGEST_WAIT_NS] = (int64_t)sums->longest_wait_ns;
		for (size_t i = 0; i < WAIT_BUCKETS; i++)
			sample.waits[i] = sums->waits[i];
	}
	if (layout->knows.holders)
		sample.counts[COUNT_THROTTLED_NS] = (int64_t)sums->throttled_ns;
	if (layout->knows.io_bytes) {
		sample.counts[COUNT_READ_BYTES] = (int64_t)sums->read_bytes;
		sample.counts[COUNT_WRITTEN_BYTES] = (int64_t)sums->written_bytes;
	}
	sample.counts[COUNT_SWITCHES] = sums->switches;
	sample.counts[COUNT_PREEMPTIONS] = sums->preemptions;
	fill_events(&sample, sums, &layout->counters, of_guest);
	return sample;
}

static struct vcpu vcpu_of(const struct slot *sums, const struct slot_layout *layout, bool of_guest)
{
	const struct sample part = sample_of(sums, layout, of_guest);

	return (struct vcpu){ .number = sums->owner.vcpu - 1,
			      .cpu_ns = part.counts[COUNT_CPU_NS],
			      .wait_ns = part.counts[COUNT_WAIT_NS],
			      .cycles = part.counts[COUNT_CYCLES],
			      .instructions = part.counts[COUNT_INSTRUCTIONS] };
}

static int compare_waits(const void *a, const void *b)
{
	return COMPARE(((const struct holder *)b)->wait_ns, ((const struct holder *)a)->wait_ns);
}

static void take_holders(struct accumulator *accumulator, struct sample *sample)
{
	sample->counts[COUNT_NEIGHBOUR_WAIT_NS] = accumulator->neighbour_wait_ns;
	sample->counts[COUNT_QUOTA_WAIT_NS] = accumulator->quota_wait_ns;
	sample->holder_count = MIN(accumulator->holder_count, HOLDERS_MAX);
	if (!sample->holder_count)
		return;
	qsort(accumulator->holders, accumulator->holder_count, sizeof(struct holder),
	      compare_waits);
	memcpy(sample->holders, accumulator->holders, sample->holder_count * sizeof(struct holder));
}

/* The sample keeps them while the next interval's come in. */
static void take_caches(struct accumulator *accumulator, struct sample *sample)
{
	free(accumulator->sample_caches);
	sample->caches = accumulator->sample_caches = accumulator->caches;
	sample->cache_count = accumulator->cache_count;
	accumulator->caches = NULL;
	for (size_t i = 0; i < sample->cache_count; i++)
		sample->caches[i].cpu_ns = MAX(sample->caches[i].cpu_ns, 0);
}

static const char *take_busiest(struct accumulator *accumulator)
{
	accumulator->busiest.cpu_ns = 0;
	for (size_t i = 0; i < accumulator->process_count; i++)
		if (accumulator->processes[i].cpu_ns > accumulator->busiest.cpu_ns)
			accumulator->busiest = accumulator->processes[i];
	return accumulator->busiest.cpu_ns ? accumulator->busiest.name : NULL;
}

struct sample accumulator_end_interval(struct accumulator *accumulator,
				       const struct slot_layout *layout)
{
	const bool of_guest = takes_guest_pair(accumulator, &layout->counters);
	struct sample sample = sample_of(&accumulator->sums, layout, of_guest);

	if (accumulator->vcpu_count)
		accumulator->vcpus = xreallocarray(accumulator->vcpus, accumulator->vcpu_count,
						   sizeof(struct vcpu));
	for (size_t i = 0; i < accumulator->vcpu_count; i++)
		accumulator->vcpus[i] = vcpu_of(&accumulator->vcpu_sums[i], layout, of_guest);
	sample.tenant = &accumulator->tenant;
	sample.places = accumulator->places;
	sample.vcpus = accumulator->vcpus;
	sample.vcpu_count = accumulator->vcpu_count;
	sample.process = take_busiest(accumulator);
	if (layout->knows.holders)
		take_holders(accumulator, &sample);
	take_caches(accumulator, &sample);
	accumulator->active = false;
	accumulator->neighbour_wait_ns = accumulator->quota_wait_ns = 0;
	accumulator->sums = (struct slot){ 0 };
	accumulator->places = 0;
	accumulator->vcpu_count = accumulator->holder_count = 0;
	accumulator->cache_count = accumulator->process_count = 0;
	return sample;
}
