/* The options of every command that shows degradation. */
#pragma once

#include "user/cli/options.h"
#include "user/contention/profiles/baseline_sources.h"

struct model_options {
	const char *model;
	double error_max; /* Start it as NAN. */
};

/* clang-format off */
#define BASELINE_OPTIONS(flags) \
	{ "baseline", 0, "TRACE", "Compare tenants with their namesakes in this trace", \
	  .text = &(flags).trace }, \
	OPTION_STORE(&(flags).store), \
	OPTION_MIX_HOST_TYPES(&(flags).mix_host_types)

/* For the commands that show predicted beside observed degradation. */
#define MODEL_OPTIONS(flags) \
	{ "model", 0, "MODEL", "Also predict degradation, from this and the store's profiles", \
	  .text = &(flags).model }, \
	{ "max-error", 0, "SHARE", "Report a prediction that stays further off (default: 10%)", \
	  .fraction = &(flags).error_max }
/* clang-format on */

/* baseline_sources_load(), with a predictor if the options name a model.
 * Free *out even after an error. */
int model_options_load(const struct model_options *options, const struct baseline_sources *sources,
		       const struct trace_header *header, const struct trace_reader *subject,
		       struct baselines **out, struct error *error);
