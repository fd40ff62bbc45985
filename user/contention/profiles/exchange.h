/* Profile sets on their way between hosts. docs/reference/formats.md describes the exported file.
 */
#pragma once

#include <stdio.h>

#include "user/base/error.h"
#include "user/contention/profiles/profile_set.h"

/* Writes JSON that reads back as exactly this set, or nothing and an error. */
int exchange_write(const struct profile_set *set, FILE *stream, struct error *error);

/* Reads an exported file, a store, or a table of profiles or pairs, told apart by content. A pipe,
 * and "-" for stdin, must hold the first. Release the set after a failure too. */
int exchange_read(const char *path, struct profile_set *set, struct error *error);
