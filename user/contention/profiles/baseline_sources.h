/* Where tenants' baselines come from: an earlier trace, and the profiles in the store. */
#pragma once

#include "user/analysis/blame/baseline.h"
#include "user/base/error.h"

struct baseline_sources {
	const char *trace; /* Or NULL. */
	const char *store; /* As store_open() takes it. */
	bool mix_host_types;
};

/* Gathers baselines for the tenants of this header: from the baseline trace, then from the store's
 * profiles for the host type, if there is a store. subject is the trace that they are for, or NULL
 * for this host. Free *out even after an error. */
int baseline_sources_load(const struct baseline_sources *sources, const struct trace_header *header,
			  const struct trace_reader *subject, struct baselines **out,
			  struct error *error);
