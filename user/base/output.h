/* Where a result goes: stdout, or a file that is replaced only once the new one is whole. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

#include "user/base/path.h"

struct output {
	FILE *stream;
	const char *path;
	struct location target;
	char *temporary; /* Its path; NULL when the stream is written in place. */
};

/* Whether both paths lead to one plain file. Either may be NULL. */
bool output_would_replace(const char *path, const char *input);

/* path is borrowed until output_close(); NULL means stdout. A new file is the invoker's, and one
 * that replaces another takes its owner and mode. */
int output_open(const char *path, struct output *output);

/* With err at 0, puts the file in place; otherwise discards it. Returns the first error. */
int output_close(struct output *output, int err);
