/* The number that a command prints. */
#pragma once

#include <regex.h>

#include "user/base/error.h"

/* The last line that is not empty must be the number. With a pattern, it is the first group of the
 * last line that matches, or the whole match. Cuts output up. name starts a message. */
int printed_number(const char *name, char *output, const regex_t *pattern, double *out,
		   struct error *error);
