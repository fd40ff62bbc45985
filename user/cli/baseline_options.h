/* The options of every command that shows degradation. */
#pragma once

#include "user/analysis/blame/baseline.h"
#include "user/base/error.h"
#include "user/cli/options.h"
#include "user/contention/profiles/store.h"

struct baselining_flags {
	const char *trace, *store;
	bool mix_host_types;
};

/* clang-format off */
#define BASELINING_OPTIONS(flags) \
	{ "baseline", 0, "TRACE", "Compare tenants with their namesakes in this trace", \
	  .text = &(flags).trace }, \
	OPTION_STORE(&(flags).store), \
	OPTION_MIX_HOST_TYPES(&(flags).mix_host_types)
/* clang-format on */

/* Gathers baselines for the tenants of this header: from the baseline trace, then from the store's
 * profiles for the host type, if there is a store. subject is the trace that they are for, or NULL
 * for this host. Free *out even after an error. */
int baselining_load(const struct baselining_flags *flags, const struct trace_header *header,
		    const struct trace_reader *subject, struct baselines **out,
		    struct error *error);
