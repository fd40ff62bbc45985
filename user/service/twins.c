#include "user/service/twins.h"

#include <stdlib.h>
#include <string.h>

#include "user/base/memory.h"

void count_accumulate(int64_t *total, int64_t count)
{
	if (count != UNKNOWN)
		*total = *total == UNKNOWN ? count : count_sum(*total, count);
}

void devices_accumulate(struct device_io **totals, size_t *count, const struct sample *sample)
{
	size_t at = 0;

	for (size_t i = 0; i < sample->device_count; i++) {
		const struct device_io *const device = &sample->devices[i];

		while (at < *count && strcmp((*totals)[at].name, device->name) < 0)
			at++;
		if (at < *count && !strcmp((*totals)[at].name, device->name)) {
			count_accumulate(&(*totals)[at].read_bytes, device->read_bytes);
			count_accumulate(&(*totals)[at].written_bytes, device->written_bytes);
			count_accumulate(&(*totals)[at].requests, device->requests);
		} else {
			*INSERT(*totals, *count, at) = *device;
		}
	}
}

/* With no room left it takes the place of the least, if it is greater. */
static void add_holder(struct sample *total, struct holder holder)
{
	size_t at = 0;

	while (at < total->holder_count && total->holders[at].tenant_id != holder.tenant_id)
		at++;
	if (at < total->holder_count)
		holder.wait_ns = count_sum(holder.wait_ns, total->holders[at].wait_ns);
	else if (at < HOLDERS_MAX)
		total->holder_count++;
	else if (total->holders[--at].wait_ns >= holder.wait_ns)
		return;
	for (; at && total->holders[at - 1].wait_ns < holder.wait_ns; at--)
		total->holders[at] = total->holders[at - 1];
	total->holders[at] = holder;
}

/* Its devices are the caller's to free. Twins have one cgroup, so any one's limits serve. */
static struct sample sum_of(const struct sample *twins, size_t count)
{
	struct sample total = *twins;

	total.devices = NULL;
	total.device_count = total.holder_count = 0;
	for (const struct sample *twin = twins; twin < twins + count; twin++) {
		if (twin != twins)
			sample_add(&total, twin);
		for (size_t i = 0; i < twin->holder_count; i++)
			add_holder(&total, twin->holders[i]);
		devices_accumulate(&total.devices, &total.device_count, twin);
		if (twin->limit_count > total.limit_count) {
			total.limits = twin->limits;
			total.limit_count = twin->limit_count;
		}
	}
	return total;
}

void observer_add_with_twins(struct observer *observer, struct interval interval)
{
	struct sample *const samples = interval.samples;
	size_t *sums = NULL, sum_count = 0, kept = 0;

	samples_sort(samples, interval.sample_count);
	for (size_t first = 0, end = 0; first < interval.sample_count; first = end, kept++) {
		while (end < interval.sample_count && samples[end].tenant == samples[first].tenant)
			end++;
		if (end - first == 1) {
			samples[kept] = samples[first];
		} else {
			samples[kept] = sum_of(&samples[first], end - first);
			*APPEND(sums, sum_count) = kept;
		}
	}
	interval.sample_count = kept;
	observer_add(observer, &interval);
	for (size_t i = 0; i < sum_count; i++)
		free(samples[sums[i]].devices);
	free(sums);
}
