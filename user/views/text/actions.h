/* What protect does, a line at a time. */
#pragma once

#include "user/formats/rows.h"
#include "user/protect/action.h"

/* As a sentence, or as one JSON object. It is flushed at once. */
void action_print(const struct action *action, enum format format);
