#include "user/trace/interval.h"

#include <fnmatch.h>
#include <linux/types.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "bpf/monitor.h"
#include "user/base/clock.h"
#include "user/base/compare.h"
#include "user/base/memory.h"

const int64_t wait_bounds_ns[WAIT_BUCKETS - 1] = { WAIT_BOUNDS_NS };
_Static_assert(WAIT_BUCKETS == SLOT_BUCKETS, "the kernel program fills them");

static const char *const metric_names[] = {
	[METRIC_CPI] = "cpi",
	[METRIC_CPU_TIME_PER_WORK] = "cpu-time-per-work",
};

const char *metric_name(enum metric metric)
{
	return metric_names[metric];
}

enum metric metric_named(const char *name)
{
	for (size_t metric = METRIC_CPI; name && metric < COUNT_OF(metric_names); metric++)
		if (!strcasecmp(name, metric_names[metric]))
			return metric;
	return METRIC_NONE;
}

double metric_unit(enum metric metric)
{
	return metric == METRIC_CPI ? 1 : NS_PER_S;
}

/* A name such as "dev-disk\x2da" or "job[1]" also matches as it is written. */
static bool text_matches(const char *text, const char *glob)
{
	return text && (!strcmp(glob, text) || !fnmatch(glob, text, 0));
}

bool tenant_matches(const struct tenant *tenant, const char *glob)
{
	return !glob || text_matches(tenant->name, glob) || text_matches(tenant->cgroup, glob);
}

struct tenant tenant_copy(const struct tenant *tenant)
{
	return (struct tenant){ .id = tenant->id,
				.revision = tenant->revision,
				.name = xstrdup(tenant->name),
				.kind = xstrdup(tenant->kind),
				.cgroup = xstrdup(tenant->cgroup),
				.uuid = xstrdup(tenant->uuid),
				.namespace = xstrdup(tenant->namespace) };
}

void tenant_release(struct tenant *tenant)
{
	free(tenant->name);
	free(tenant->kind);
	free(tenant->cgroup);
	free(tenant->uuid);
	free(tenant->namespace);
}

struct limit limit_copy(const struct limit *limit)
{
	return (struct limit){ xstrdup(limit->cgroup), xstrdup(limit->file),
			       xstrdup(limit->value) };
}

void limit_release(struct limit *limit)
{
	free(limit->cgroup);
	free(limit->file);
	free(limit->value);
}

static void *array_copy(const void *items, size_t count, size_t size)
{
	return count ? xmemdup(items, count, size) : NULL;
}

struct sample sample_copy(const struct sample *sample)
{
	struct sample copy = *sample;

	copy.vcpus = array_copy(copy.vcpus, copy.vcpu_count, sizeof(*copy.vcpus));
	copy.caches = array_copy(copy.caches, copy.cache_count, sizeof(*copy.caches));
	copy.devices = array_copy(copy.devices, copy.device_count, sizeof(*copy.devices));
	copy.limits = array_copy(copy.limits, copy.limit_count, sizeof(*copy.limits));
	for (size_t i = 0; i < copy.limit_count; i++)
		copy.limits[i] = limit_copy(&sample->limits[i]);
	copy.process = xstrdup(copy.process);
	return copy;
}

void sample_release(struct sample *sample)
{
	for (size_t i = 0; i < sample->limit_count; i++)
		limit_release(&sample->limits[i]);
	free(sample->vcpus);
	free(sample->caches);
	free(sample->devices);
	free(sample->limits);
	free((char *)sample->process);
}

void sample_add(struct sample *total, const struct sample *sample)
{
	for (size_t i = 0; i < COUNT_KINDS; i++)
		if (!count_is_level(i) || total->counts[i] == UNKNOWN ||
		    sample->counts[i] == UNKNOWN)
			total->counts[i] = count_sum(total->counts[i], sample->counts[i]);
		else if (sample->counts[i] > total->counts[i])
			total->counts[i] = sample->counts[i];
	if (sample->counted && (!total->counted || sample->counted < total->counted))
		total->counted = sample->counted;
	total->places |= sample->places;
	for (size_t i = 0; i < WAIT_BUCKETS; i++)
		total->waits[i] += sample->waits[i];
}

int64_t sample_wait_left_over_ns(const struct sample *sample)
{
	int64_t left_ns = sample->counts[COUNT_WAIT_NS] - sample->counts[COUNT_QUOTA_WAIT_NS];

	if (sample->counts[COUNT_NEIGHBOUR_WAIT_NS] == UNKNOWN)
		return UNKNOWN;
	for (size_t i = 0; i < sample->holder_count; i++)
		left_ns -= sample->holders[i].wait_ns;
	return left_ns > 0 ? left_ns : 0;
}

double sample_wait_quantile(const struct sample *sample, double share)
{
	const int64_t longest_ns = sample->counts[COUNT_LONGEST_WAIT_NS];
	double rank = 0;

	if (longest_ns == UNKNOWN)
		return NAN;
	for (size_t i = 0; i < WAIT_BUCKETS; i++)
		rank += share * (double)sample->waits[i];
	for (size_t i = 0; rank > 0 && i < WAIT_BUCKETS; rank -= (double)sample->waits[i++]) {
		const int64_t low_ns = i ? wait_bounds_ns[i - 1] : 0;
		const bool is_top = i == WAIT_BUCKETS - 1 || longest_ns <= wait_bounds_ns[i];
		const int64_t high_ns = is_top ? longest_ns : wait_bounds_ns[i];

		/* The longest is itself one of the top bucket's waits. */
		if (is_top && rank > (double)sample->waits[i] - 1)
			return seconds_of(longest_ns);
		if (rank <= (double)sample->waits[i])
			return seconds_of(low_ns) +
			       seconds_of(high_ns - low_ns) * rank / (double)sample->waits[i];
	}
	return NAN;
}

static double ratio(int64_t cost, int64_t units)
{
	return cost > 0 && units > 0 ? (double)cost / units : NAN;
}

double sample_cost(const struct sample *sample, enum metric metric)
{
	return ratio(sample->counts[metric_spent(metric)], sample->counts[metric_work(metric)]);
}

double vcpu_cpi(const struct vcpu *vcpu)
{
	return ratio(vcpu->cycles, vcpu->instructions);
}

double sample_vcpu_cpi(const struct sample *sample)
{
	double sum = 0;

	for (size_t i = 0; i < sample->vcpu_count; i++)
		sum += vcpu_cpi(&sample->vcpus[i]);
	return sample->vcpu_count ? sum / sample->vcpu_count : NAN;
}

static int compare_samples(const void *a, const void *b)
{
	const struct sample *const left = a, *const right = b;

	return COMPARE(left->tenant->id, right->tenant->id);
}

void samples_sort(struct sample *samples, size_t count)
{
	qsort(samples, count, sizeof(*samples), compare_samples);
}

static int compare_id(const void *key, const void *element)
{
	const uint32_t id = *(const uint32_t *)key;
	const struct sample *const sample = element;

	return COMPARE(id, sample->tenant->id);
}

struct sample *interval_sample(const struct interval *interval, uint32_t tenant_id)
{
	if (!interval->sample_count)
		return NULL;
	return bsearch(&tenant_id, interval->samples, interval->sample_count,
		       sizeof(*interval->samples), compare_id);
}
