/* Puts top's state on the terminal. */
#pragma once

#include "user/views/top/state.h"

/* It changes only how far the state is scrolled. */
void top_draw(struct top_state *state);
