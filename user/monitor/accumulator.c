#include "user/monitor/accumulator.h"

#include <stdlib.h>

#include "user/base/memory.h"

void accumulator_free(struct accumulator *accumulator)
{
	if (!accumulator)
		return;
	tenant_release(&accumulator->tenant);
	free(accumulator->vcpu_sums);
	free(accumulator->vcpus);
	free(accumulator->leaf_path);
	free(accumulator);
}

static void add_slot(struct slot *sums, const struct slot *slot, const struct slot_layout *layout)
{
	sums->cpu_ns += slot->cpu_ns;
	sums->wait_ns += slot->wait_ns;
	sums->switches += slot->switches;
	sums->preemptions += slot->preemptions;
	events_add(layout->counters.events, layout->counters.count, slot, sums);
}

static struct slot *sums_of_vcpu(struct accumulator *accumulator, uint32_t vcpu)
{
	size_t at = 0;

	while (at < accumulator->vcpu_count && accumulator->vcpu_sums[at].owner.vcpu < vcpu)
		at++;
	if (at == accumulator->vcpu_count || accumulator->vcpu_sums[at].owner.vcpu != vcpu)
		INSERT(accumulator->vcpu_sums, accumulator->vcpu_count, at)->owner.vcpu = vcpu;
	return &accumulator->vcpu_sums[at];
}

void accumulator_charge(struct accumulator *accumulator, const struct slot *slot, int place,
			const struct slot_layout *layout)
{
	accumulator->active = true;
	accumulator->places |= UINT64_C(1) << place;
	add_slot(&accumulator->sums, slot, layout);
	if (slot->owner.vcpu)
		add_slot(sums_of_vcpu(accumulator, slot->owner.vcpu), slot, layout);
}

static void fill_events(struct sample *sample, const struct slot *sums,
			const struct counters *counters)
{
	for (size_t i = 0; i < counters->count; i++) {
		double share = 0;

		sample->counts[counters->kinds[i]] = events_total(sums, i, &share);
		if (share && (!sample->counted || share < sample->counted))
			sample->counted = share;
	}
}

static struct sample sample_of(const struct slot *sums, const struct slot_layout *layout)
{
	struct sample sample = { 0 };

	for (size_t i = 0; i < COUNT_KINDS; i++)
		sample.counts[i] = UNKNOWN;
	sample.counts[COUNT_CPU_NS] = sums->cpu_ns > 0 ? sums->cpu_ns : 0;
	sample.counts[COUNT_WAIT_NS] = layout->has_wait ? (int64_t)sums->wait_ns : UNKNOWN;
	sample.counts[COUNT_SWITCHES] = sums->switches;
	sample.counts[COUNT_PREEMPTIONS] = sums->preemptions;
	fill_events(&sample, sums, &layout->counters);
	return sample;
}

static struct vcpu vcpu_of(const struct slot *sums, const struct slot_layout *layout)
{
	const struct sample part = sample_of(sums, layout);

	return (struct vcpu){ .number = sums->owner.vcpu - 1,
			      .cpu_ns = part.counts[COUNT_CPU_NS],
			      .wait_ns = part.counts[COUNT_WAIT_NS],
			      .cycles = part.counts[COUNT_CYCLES],
			      .instructions = part.counts[COUNT_INSTRUCTIONS] };
}

struct sample accumulator_end_interval(struct accumulator *accumulator,
				       const struct slot_layout *layout)
{
	struct sample sample = sample_of(&accumulator->sums, layout);

	if (accumulator->vcpu_count)
		accumulator->vcpus = xreallocarray(accumulator->vcpus, accumulator->vcpu_count,
						   sizeof(struct vcpu));
	for (size_t i = 0; i < accumulator->vcpu_count; i++)
		accumulator->vcpus[i] = vcpu_of(&accumulator->vcpu_sums[i], layout);
	sample.tenant = &accumulator->tenant;
	sample.places = accumulator->places;
	sample.vcpus = accumulator->vcpus;
	sample.vcpu_count = accumulator->vcpu_count;
	accumulator->active = false;
	accumulator->sums = (struct slot){ 0 };
	accumulator->places = 0;
	accumulator->vcpu_count = 0;
	return sample;
}
