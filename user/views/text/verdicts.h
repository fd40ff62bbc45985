/* What `blame` prints. */
#pragma once

#include "user/analysis/blame/blame.h"

/* With all, the unharmed tenants have their lines too. */
void verdicts_print(enum metric metric, const struct blame *blames, size_t count, bool all);
void verdicts_print_json(enum metric metric, const struct blame *blames, size_t count);
