#include "user/trace/summary.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "user/base/compare.h"
#include "user/base/memory.h"

/* New tenants mostly have the highest id so far, so this seldom moves anything. */
static struct sample *insert(struct interval *total, const struct tenant *tenant)
{
	size_t at = total->sample_count;

	while (at && total->samples[at - 1].tenant->id > tenant->id)
		at--;
	INSERT(total->samples, total->sample_count, at)->tenant = tenant;
	return &total->samples[at];
}

struct counted {
	int64_t cycles, instructions;
};

static bool is_complete(struct counted counted)
{
	return counted.cycles != UNKNOWN && counted.instructions != UNKNOWN &&
	       (counted.cycles || counted.instructions);
}

/* An overflow must not look like a gap, so it sticks at INT64_MAX until forget_overflows(). */
static int64_t sticky_sum(int64_t a, int64_t b)
{
	return a > 0 && b > INT64_MAX - a ? INT64_MAX : count_sum(a, b);
}

/* The two are summed over the intervals that have both, so that a gap neither voids the CPI nor
 * skews it. Until there is such an interval, each is summed by itself. */
static struct counted counted_sum(struct counted total, struct counted more)
{
	if (is_complete(total) != is_complete(more))
		return is_complete(total) ? total : more;
	return (struct counted){ sticky_sum(total.cycles, more.cycles),
				 sticky_sum(total.instructions, more.instructions) };
}

static void add_counts(struct sample *total, const struct sample *sample)
{
	int64_t *const sums = total->counts;
	const struct counted counted =
		counted_sum((struct counted){ sums[COUNT_CYCLES], sums[COUNT_INSTRUCTIONS] },
			    (struct counted){ sample->counts[COUNT_CYCLES],
					      sample->counts[COUNT_INSTRUCTIONS] });

	sample_add(total, sample);
	sums[COUNT_CYCLES] = counted.cycles;
	sums[COUNT_INSTRUCTIONS] = counted.instructions;
}

static void add_vcpu(struct vcpu *total, const struct vcpu *vcpu)
{
	const struct counted counted =
		counted_sum((struct counted){ total->cycles, total->instructions },
			    (struct counted){ vcpu->cycles, vcpu->instructions });

	total->cpu_ns = count_sum(total->cpu_ns, vcpu->cpu_ns);
	total->wait_ns = count_sum(total->wait_ns, vcpu->wait_ns);
	total->cycles = counted.cycles;
	total->instructions = counted.instructions;
}

static void forget_overflow(int64_t *sum)
{
	if (*sum == INT64_MAX)
		*sum = UNKNOWN;
}

static void forget_overflows(struct sample *total)
{
	forget_overflow(&total->counts[COUNT_CYCLES]);
	forget_overflow(&total->counts[COUNT_INSTRUCTIONS]);
	for (size_t i = 0; i < total->vcpu_count; i++) {
		forget_overflow(&total->vcpus[i].cycles);
		forget_overflow(&total->vcpus[i].instructions);
	}
}

static void add_vcpus(struct sample *total, const struct sample *sample)
{
	size_t at = 0;

	for (size_t i = 0; i < sample->vcpu_count; i++) {
		const struct vcpu *const vcpu = &sample->vcpus[i];

		while (at < total->vcpu_count && total->vcpus[at].number < vcpu->number)
			at++;
		if (at == total->vcpu_count || total->vcpus[at].number != vcpu->number)
			INSERT(total->vcpus, total->vcpu_count, at)->number = vcpu->number;
		add_vcpu(&total->vcpus[at], vcpu);
	}
}

static void add_caches(struct sample *total, const struct sample *sample)
{
	size_t at = 0;

	for (size_t i = 0; i < sample->cache_count; i++) {
		const struct cache_time *const part = &sample->caches[i];

		while (at < total->cache_count && total->caches[at].cache < part->cache)
			at++;
		if (at == total->cache_count || total->caches[at].cache != part->cache)
			INSERT(total->caches, total->cache_count, at)->cache = part->cache;
		total->caches[at].cpu_ns = count_sum(total->caches[at].cpu_ns, part->cpu_ns);
	}
}

static void add_devices(struct sample *total, const struct sample *sample)
{
	size_t at = 0;

	for (size_t i = 0; i < sample->device_count; i++) {
		const struct device_io *const part = &sample->devices[i];
		struct device_io *sum;

		while (at < total->device_count && strcmp(total->devices[at].name, part->name) < 0)
			at++;
		if (at == total->device_count || strcmp(total->devices[at].name, part->name) != 0) {
			*INSERT(total->devices, total->device_count, at) = *part;
			continue;
		}
		sum = &total->devices[at];
		sum->read_bytes = count_sum(sum->read_bytes, part->read_bytes);
		sum->written_bytes = count_sum(sum->written_bytes, part->written_bytes);
		sum->requests = count_sum(sum->requests, part->requests);
	}
}

/* What a tenant's total has no room for. */
struct tally {
	struct holder *holders; /* All of them, hashed by id. A free place has the id 0. */
	size_t holder_count, places;
	int64_t busiest_ns;       /* The CPU time of the sample that named its process. */
	double work, work_cpu_ns; /* Of the samples whose work is known. */
};

static struct holder *place_of(const struct tally *tally, uint32_t id)
{
	size_t at = id * UINT64_C(0x9e3779b97f4a7c15) >> 32 & (tally->places - 1);

	while (tally->holders[at].tenant_id && tally->holders[at].tenant_id != id)
		at = (at + 1) & (tally->places - 1);
	return &tally->holders[at];
}

static void grow(struct tally *tally)
{
	const struct tally old = *tally;

	tally->places = old.places ? 2 * old.places : 4;
	tally->holders = xcalloc(tally->places, sizeof(*tally->holders));
	for (size_t i = 0; i < old.places; i++)
		if (old.holders[i].tenant_id)
			*place_of(tally, old.holders[i].tenant_id) = old.holders[i];
	free(old.holders);
}

static void add_holder(struct tally *tally, const struct holder *holder)
{
	struct holder *sum;

	if (2 * tally->holder_count >= tally->places)
		grow(tally);
	sum = place_of(tally, holder->tenant_id);
	tally->holder_count += !sum->tenant_id;
	*sum = (struct holder){ holder->tenant_id, sticky_sum(sum->wait_ns, holder->wait_ns) };
}

static void add_details(struct sample *total, struct tally *tally, const struct sample *sample)
{
	if (sample->counts[COUNT_WORK] != UNKNOWN) {
		tally->work += (double)sample->counts[COUNT_WORK];
		tally->work_cpu_ns += (double)sample->counts[COUNT_CPU_NS];
	}
	add_vcpus(total, sample);
	add_caches(total, sample);
	add_devices(total, sample);
	for (size_t i = 0; i < sample->holder_count; i++)
		add_holder(tally, &sample->holders[i]);
	total->limits = sample->limits;
	total->limit_count = sample->limit_count;
	if (sample->process && sample->counts[COUNT_CPU_NS] >= tally->busiest_ns) {
		total->process = sample->process;
		tally->busiest_ns = sample->counts[COUNT_CPU_NS];
	}
}

static int compare_holders(const void *a, const void *b)
{
	const struct holder *const left = a, *const right = b;

	return COMPARE(right->wait_ns, left->wait_ns) ?: COMPARE(left->tenant_id, right->tenant_id);
}

/* A live count always has gaps, if only at its start. They are filled at the cost of the rest, so
 * that CPU time over work is the measured cost: 900 units in 9 of 10 CPU seconds make 1,000. */
static void fill_work_gaps(struct sample *total, const struct tally *tally)
{
	const double cpu_ns = (double)total->counts[COUNT_CPU_NS];

	if (total->counts[COUNT_WORK] == UNKNOWN && tally->work_cpu_ns > 0 && cpu_ns > 0) {
		const double work = tally->work * cpu_ns / tally->work_cpu_ns;

		if (work > 0 && work < 0x1p63)
			total->counts[COUNT_WORK] = llround(work);
	}
}

/* If some intervals are of version 1, sums of the others alone would pass for the whole. */
static void finish(struct sample *total, struct tally *tally)
{
	int64_t left_ns = INT64_MAX - 1;

	forget_overflows(total);
	fill_work_gaps(total, tally);
	if (total->counts[COUNT_LONGEST_WAIT_NS] == UNKNOWN) {
		memset(total->waits, 0, sizeof(total->waits));
		total->cache_count = total->device_count = 0;
	}
	if (total->counts[COUNT_NEIGHBOUR_WAIT_NS] == UNKNOWN || !tally->holder_count)
		return;
	qsort(tally->holders, tally->places, sizeof(*tally->holders), compare_holders);
	for (size_t i = 0; i < MIN(tally->holder_count, HOLDERS_MAX); i++) {
		if (tally->holders[i].wait_ns > left_ns) /* The sum would overflow. */
			break;
		left_ns -= tally->holders[i].wait_ns;
		if (tally->holders[i].wait_ns)
			total->holders[total->holder_count++] = tally->holders[i];
	}
}

/* Both are by rising id, so the sum that follows the last one is mostly the right one. */
static void add_samples(const struct trace_reader *reader, struct tally *tallies,
			struct interval *total, const struct interval *interval)
{
	size_t next = 0;

	for (size_t i = 0; i < interval->sample_count; i++) {
		const struct sample *const sample = &interval->samples[i];
		struct sample *sum =
			next < total->sample_count && total->samples[next].tenant == sample->tenant
				? &total->samples[next]
				: interval_sample(total, sample->tenant->id);

		if (!sum)
			sum = insert(total, sample->tenant);
		add_counts(sum, sample);
		add_details(sum, &tallies[trace_tenant_index(reader, sample->tenant)], sample);
		next = sum - total->samples + 1;
	}
}

int summary_read(struct trace_reader *reader, struct interval *total, struct error *error)
{
	const struct interval *interval;
	struct tally *tallies;
	size_t tenant_count;
	int result;

	trace_tenants(reader, &tenant_count);
	tallies = xcalloc(tenant_count, sizeof(*tallies));
	*total = (struct interval){ .stolen_ns = UNKNOWN };
	while ((result = trace_next(reader, &interval, error)) == 1) {
		if (!total->duration_ns)
			total->start_ns = interval->start_ns;
		total->stolen_ns =
			count_sum(total->duration_ns ? total->stolen_ns : 0, interval->stolen_ns);
		total->duration_ns = count_sum(total->duration_ns, interval->duration_ns);
		total->lost_ns = count_sum(total->lost_ns, interval->lost_ns);
		add_samples(reader, tallies, total, interval);
	}
	for (size_t i = 0; i < total->sample_count; i++)
		finish(&total->samples[i],
		       &tallies[trace_tenant_index(reader, total->samples[i].tenant)]);
	for (size_t i = 0; i < tenant_count; i++)
		free(tallies[i].holders);
	free(tallies);
	return result;
}

void summary_release(struct interval *total)
{
	for (size_t i = 0; i < total->sample_count; i++) {
		free(total->samples[i].vcpus);
		free(total->samples[i].caches);
		free(total->samples[i].devices);
	}
	free(total->samples);
}
