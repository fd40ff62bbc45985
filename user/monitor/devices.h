/* One interval's I/O, by tenant and block device. */
#pragma once

#include "user/trace/interval.h"

/* Starts zeroed. */
struct devices {
	struct device_charge *charges;
	size_t charge_count;
	struct device_io *sums; /* Of the last interval. */
};

void devices_release(struct devices *devices);

/* The tenant must get a sample in this interval. */
void devices_charge(struct devices *devices, uint32_t tenant_id, const struct device_io *io);

/* Gives the samples their devices and requests, unless some went uncounted, and starts afresh. */
void devices_end_interval(struct devices *devices, const struct interval *interval, bool complete);
