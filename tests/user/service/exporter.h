/* Made-up intervals for a exported. */
#pragma once

#include <stdlib.h>

#include "tests/support/support.h"
#include "user/base/clock.h"
#include "user/base/memory.h"
#include "user/service/prometheus.h"

#define EXPIRE_S 10

/* A second on a CPU. Nothing else is known, but for its CPI unless that is 0. */
static inline struct sample busy(const struct tenant *tenant, double cpi)
{
	struct sample sample = { .tenant = tenant, .places = 1 };

	for (size_t i = 0; i < COUNT_KINDS; i++)
		sample.counts[i] = UNKNOWN;
	sample.counts[COUNT_CPU_NS] = NS_PER_S;
	if (cpi > 0) {
		sample.counts[COUNT_CYCLES] = 3000000000;
		sample.counts[COUNT_INSTRUCTIONS] = (int64_t)(3e9 / cpi);
		sample.counted = 1;
	}
	return sample;
}

static inline void add_second(struct exported_tenants *exported, struct sample *samples,
			      size_t count)
{
	exported_tenants_add(exported, &(struct interval){ .start_ns = exported->latest.start_ns +
								       exported->latest.duration_ns,
							   .duration_ns = NS_PER_S,
							   .samples = samples,
							   .sample_count = count });
}

/* A second of this many tenants, named by numbers from first on. The names are long, so that a
 * page of them outgrows any socket's buffer. */
static inline void add_load(struct exported_tenants *exported, uint32_t first, uint32_t count)
{
	struct tenant *const tenants = xcalloc(count, sizeof(*tenants));
	struct sample *const samples = xcalloc(count, sizeof(*samples));

	for (uint32_t i = 0; i < count; i++) {
		tenants[i] =
			(struct tenant){ .id = first + i, .name = xasprintf("%0600u", first + i) };
		samples[i] = busy(&tenants[i], 0);
	}
	add_second(exported, samples, count);
	for (uint32_t i = 0; i < count; i++)
		tenant_release(&tenants[i]);
	free(tenants);
	free(samples);
}
