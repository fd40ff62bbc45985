#include "user/trace/summary.h"

#include <stdlib.h>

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

/* Both are by rising id, so the sum that follows the last one is mostly the right one. */
static void add_samples(struct interval *total, const struct interval *interval)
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
		add_vcpus(sum, sample);
		next = sum - total->samples + 1;
	}
}

int summary_read(struct trace_reader *reader, struct interval *total, struct error *error)
{
	const struct interval *interval;
	int result;

	*total = (struct interval){ 0 };
	while ((result = trace_next(reader, &interval, error)) == 1) {
		if (!total->duration_ns)
			total->start_ns = interval->start_ns;
		total->duration_ns = count_sum(total->duration_ns, interval->duration_ns);
		total->lost_ns = count_sum(total->lost_ns, interval->lost_ns);
		add_samples(total, interval);
	}
	for (size_t i = 0; i < total->sample_count; i++)
		forget_overflows(&total->samples[i]);
	return result;
}

void summary_release(struct interval *total)
{
	for (size_t i = 0; i < total->sample_count; i++)
		free(total->samples[i].vcpus);
	free(total->samples);
}
