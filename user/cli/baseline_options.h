/* The options of every command that shows degradation. */
#pragma once

#include "user/cli/options.h"
#include "user/contention/profiles/baseline_sources.h"

/* clang-format off */
#define BASELINE_OPTIONS(flags) \
	{ "baseline", 0, "TRACE", "Compare tenants with their namesakes in this trace", \
	  .text = &(flags).trace }, \
	OPTION_STORE(&(flags).store), \
	OPTION_MIX_HOST_TYPES(&(flags).mix_host_types)
/* clang-format on */
