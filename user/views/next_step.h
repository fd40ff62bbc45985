/* What to do about a verdict, as a line for a shell on the host that was measured. */
#pragma once

#include "user/analysis/blame/blame.h"

struct next_step {
	const char *purpose; /* "double the limit". */
	char *command;       /* The caller frees it. NULL for a tenant that is unharmed. */
};

struct next_step blame_next_step(const struct blame *blame);
