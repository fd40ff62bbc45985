#include "user/monitor/accumulator.h"

#include <stdlib.h>

#include "user/base/memory.h"

void account_free(struct account *account)
{
	if (!account)
		return;
	tenant_release(&account->tenant);
	free(account->vcpu_sums);
	free(account->vcpus);
	free(account->leaf_path);
	free(account);
}

static void add_slot(struct slot *sums, const struct slot *slot, const struct slot_layout *layout)
{
	sums->cpu_ns += slot->cpu_ns;
	sums->wait_ns += slot->wait_ns;
	sums->switches += slot->switches;
	sums->preemptions += slot->preemptions;
	events_add(layout->counters.events, layout->counters.count, slot, sums);
}

static struct slot *sums_of_vcpu(struct account *account, uint32_t vcpu)
{
	size_t at = 0;

	while (at < account->vcpu_count && account->vcpu_sums[at].owner.vcpu < vcpu)
		at++;
	if (at == account->vcpu_count || account->vcpu_sums[at].owner.vcpu != vcpu)
		INSERT(account->vcpu_sums, account->vcpu_count, at)->owner.vcpu = vcpu;
	return &account->vcpu_sums[at];
}

void account_charge(struct account *account, const struct slot *slot, int place,
		    const struct slot_layout *layout)
{
	account->active = true;
	account->places |= UINT64_C(1) << place;
	add_slot(&account->sums, slot, layout);
	if (slot->owner.vcpu)
		add_slot(sums_of_vcpu(account, slot->owner.vcpu), slot, layout);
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

struct sample account_settle(struct account *account, const struct slot_layout *layout)
{
	struct sample sample = sample_of(&account->sums, layout);

	if (account->vcpu_count)
		account->vcpus =
			xreallocarray(account->vcpus, account->vcpu_count, sizeof(struct vcpu));
	for (size_t i = 0; i < account->vcpu_count; i++)
		account->vcpus[i] = vcpu_of(&account->vcpu_sums[i], layout);
	sample.tenant = &account->tenant;
	sample.places = account->places;
	sample.vcpus = account->vcpus;
	sample.vcpu_count = account->vcpu_count;
	account->active = false;
	account->sums = (struct slot){ 0 };
	account->places = 0;
	account->vcpu_count = 0;
	return sample;
}
