/* top's list of episodes. */
#pragma once

#include "user/views/top/state.h"

/* Draws it below the header, in so many lines. */
void top_episodes_draw(struct top_state *state, size_t height);
