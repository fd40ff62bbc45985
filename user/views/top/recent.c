#include "user/views/top/recent.h"

#include <stdlib.h>
#include <string.h>

#include "user/base/memory.h"

/* Over an hour at the default interval. */
#define INTERVALS_MAX 4096

/* One copy serves for as long as a tenant runs in every interval under one name. */
struct shared_tenant {
	struct tenant tenant; /* First, so that a sample's pointer leads here. */
	size_t users;
};

struct recent {
	struct interval ring[INTERVALS_MAX];
	size_t oldest, count;
	size_t bytes, bytes_max;
};

static size_t tenant_bytes(const struct tenant *tenant)
{
	const char *const texts[] = { tenant->name, tenant->kind, tenant->cgroup, tenant->uuid,
				      tenant->namespace };
	size_t bytes = sizeof(struct shared_tenant);

	for (size_t i = 0; i < COUNT_OF(texts); i++)
		bytes += texts[i] ? strlen(texts[i]) + 1 : 0;
	return bytes;
}

static size_t sample_bytes(const struct sample *sample)
{
	size_t bytes = sizeof(*sample) + sample->vcpu_count * sizeof(*sample->vcpus) +
		       sample->cache_count * sizeof(*sample->caches) +
		       sample->device_count * sizeof(*sample->devices);

	for (size_t i = 0; i < sample->limit_count; i++)
		bytes += sizeof(struct limit) + strlen(sample->limits[i].cgroup) +
			 strlen(sample->limits[i].file) + strlen(sample->limits[i].value);
	return bytes;
}

static const struct tenant *share_tenant(struct recent *recent, const struct tenant *tenant)
{
	const struct sample *const before =
		recent->count ? interval_sample(recent_at(recent, recent->count - 1), tenant->id)
			      : NULL;
	struct shared_tenant *shared;

	if (before && before->tenant->revision == tenant->revision) {
		shared = (struct shared_tenant *)before->tenant;
	} else {
		shared = xcalloc(1, sizeof(*shared));
		shared->tenant = tenant_copy(tenant);
		recent->bytes += tenant_bytes(tenant);
	}
	shared->users++;
	return &shared->tenant;
}

static void drop_oldest(struct recent *recent)
{
	const struct interval *const interval = recent_at(recent, 0);

	for (size_t i = 0; i < interval->sample_count; i++) {
		struct sample *const sample = &interval->samples[i];
		struct shared_tenant *const shared = (struct shared_tenant *)sample->tenant;

		recent->bytes -= sample_bytes(sample);
		sample_release(sample);
		if (--shared->users)
			continue;
		recent->bytes -= tenant_bytes(&shared->tenant);
		tenant_release(&shared->tenant);
		free(shared);
	}
	free(interval->samples);
	recent->oldest = (recent->oldest + 1) % INTERVALS_MAX;
	recent->count--;
}

struct recent *recent_new(size_t bytes_max)
{
	struct recent *const recent = xcalloc(1, sizeof(*recent));

	recent->bytes_max = bytes_max;
	return recent;
}

void recent_free(struct recent *recent)
{
	while (recent && recent->count)
		drop_oldest(recent);
	free(recent);
}

void recent_add(struct recent *recent, const struct interval *interval)
{
	struct interval copy = *interval;

	copy.phase = NULL;
	copy.samples = xcalloc(copy.sample_count, sizeof(*copy.samples));
	for (size_t i = 0; i < copy.sample_count; i++) {
		const struct sample *const sample = &interval->samples[i];

		copy.samples[i] = sample_copy(sample);
		copy.samples[i].tenant = share_tenant(recent, sample->tenant);
		recent->bytes += sample_bytes(sample);
	}
	while (recent->count == INTERVALS_MAX ||
	       (recent->count && recent->bytes > recent->bytes_max))
		drop_oldest(recent);
	recent->ring[(recent->oldest + recent->count++) % INTERVALS_MAX] = copy;
}

size_t recent_count(const struct recent *recent)
{
	return recent->count;
}

const struct interval *recent_at(const struct recent *recent, size_t position)
{
	return &recent->ring[(recent->oldest + position) % INTERVALS_MAX];
}
