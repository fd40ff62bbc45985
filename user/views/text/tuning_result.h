/* What config tune prints at its end. */
#pragma once

#include "user/formats/rows.h"
#include "user/variability/tune/comparison.h"
#include "user/variability/tune/tuning.h"

struct tuning_result {
	const struct journal *journal;
	struct tuned tuned; /* With a winner. */
	bool maximize;
	const bool *standard;
	const struct comparison *comparison; /* NULL if none was made. */
};

/* CSV has only the learning curve. */
void tuning_result_print(const struct tuning_result *result, FILE *stream, enum format format);
