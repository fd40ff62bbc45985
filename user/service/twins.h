/* Twins are the samples of one interval that an exporter takes for one tenant: a unit before and
 * after its restart, or tenants that no name tells apart. */
#pragma once

#include "user/analysis/blame/observer.h"

/* Adds an interval to the observer, with its twins summed. It reorders and changes the samples. */
void observer_add_with_twins(struct observer *observer, struct interval interval);

/* Unlike count_sum(), this passes over what is unknown: one gap must not end a counter. */
void count_accumulate(int64_t *total, int64_t count);

/* Adds a sample's devices to totals that are in the order of their names, and start as NULL. */
void devices_accumulate(struct device_io **totals, size_t *count, const struct sample *sample);
