/* The lines above every page of top: the time, the meters, and the host in a sentence. */
#pragma once

#include "user/views/top/state.h"

#define HEADER_LINES 3

void top_header_draw(const struct top_state *state);
