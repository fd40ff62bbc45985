/* The options of the commands that show predicted beside observed degradation. */
#pragma once

#include "user/base/error.h"
#include "user/cli/baselining.h"

struct predicting_flags {
	const char *model;
	double error_max; /* Start it as NAN. */
};

/* clang-format off */
#define PREDICTING_OPTIONS(flags) \
	{ "model", 0, "MODEL", "Also predict degradation, from this and the store's profiles", \
	  .text = &(flags).model }, \
	{ "max-error", 0, "SHARE", "Report a prediction that stays further off (default: 10%)", \
	  .fraction = &(flags).error_max }
/* clang-format on */

/* baselining_load(), with a predictor if the flags name a model.
 * Free *out even after an error. */
int predicting_load(const struct predicting_flags *flags, const struct baselining_flags *baselining,
		    const struct trace_header *header, const struct trace_reader *subject,
		    struct baselines **out, struct error *error);
