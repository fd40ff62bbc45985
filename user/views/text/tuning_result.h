/* What config tune prints on stdout. */
#pragma once

#include "user/formats/rows.h"
#include "user/variability/tune/tuning.h"

/* Of a finished tuning. CSV has only the learning curve. */
void tuning_print_result(const struct tuning *tuning, enum format format);
/* What would be run. Fails if a placeholder cannot be filled in. */
int tuning_print_preview(const struct tuning *tuning);
