/* A trace from the output of perf stat. docs/reference/perf.md says how its rows are read. */
#pragma once

#include <stdbool.h>

#include "user/base/error.h"

#define PERF_DEFAULT_TENANT "perf"

/* input may be "-". name, or NULL, is for the only tenant, or the one outside the cgroups. A file
 * at output is replaced, but only by a whole trace. */
int perf_import(const char *input, const char *name, const char *output, bool replace,
		struct error *error);
