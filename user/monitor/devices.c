#include "user/monitor/devices.h"

#include <stdlib.h>
#include <string.h>

#include "user/base/compare.h"
#include "user/base/memory.h"

struct device_charge {
	uint32_t tenant_id;
	struct device_io io;
};

void devices_release(struct devices *devices)
{
	free(devices->charges);
	free(devices->sums);
}

void devices_charge(struct devices *devices, uint32_t tenant_id, const struct device_io *io)
{
	*APPEND(devices->charges, devices->charge_count) = (struct device_charge){ tenant_id, *io };
}

static int compare_charges(const void *a, const void *b)
{
	const struct device_charge *const left = a, *const right = b;

	return left->tenant_id == right->tenant_id ? strcmp(left->io.name, right->io.name)
						   : COMPARE(left->tenant_id, right->tenant_id);
}

void devices_end_interval(struct devices *devices, const struct interval *interval, bool complete)
{
	const size_t count = devices->charge_count;
	size_t used = 0;

	devices->charge_count = 0;
	for (size_t i = 0; i < interval->sample_count; i++)
		interval->samples[i].counts[COUNT_IO_REQUESTS] = complete ? 0 : UNKNOWN;
	if (!complete || !count)
		return;
	qsort(devices->charges, count, sizeof(*devices->charges), compare_charges);
	devices->sums = xreallocarray(devices->sums, count, sizeof(*devices->sums));
	for (size_t i = 0; i < count; i++) {
		const struct device_charge *const charge = &devices->charges[i];
		struct sample *const sample = interval_sample(interval, charge->tenant_id);

		sample->counts[COUNT_IO_REQUESTS] += charge->io.requests;
		if (i && !compare_charges(charge - 1, charge)) {
			devices->sums[used - 1].read_bytes += charge->io.read_bytes;
			devices->sums[used - 1].written_bytes += charge->io.written_bytes;
			devices->sums[used - 1].requests += charge->io.requests;
			continue;
		}
		if (!sample->device_count++)
			sample->devices = &devices->sums[used];
		devices->sums[used++] = charge->io;
	}
}
