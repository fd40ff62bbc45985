/* The lines above every page of top: the time, the verdicts, the meters and a count of tenants. */
#pragma once

#include "user/views/top/state.h"

#define HEADER_LINES 5

void top_header_draw(const struct top_state *state);
