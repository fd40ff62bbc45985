/* What `blame` prints. */
#pragma once

#include "user/analysis/blame/blame.h"
#include "user/formats/rows.h"

struct verdicts_view {
	enum format format; /* Text or JSON. */
	bool all;           /* Whether text also has a line for each unharmed tenant. */
};

void verdicts_print(const struct verdicts_view *view, enum metric metric,
		    const struct blame *blames, size_t count);
