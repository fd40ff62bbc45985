/* What ties a measurement to the program that was measured: the contents of the files that a
 * command names and does not write. A name is a word, or a part of one between quotes or a shell's
 * separators. It is sought in the directory and then in PATH; the first word as exec seeks it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "user/base/error.h"

struct named_file;

/* Starts zeroed, but for the directory. */
struct fingerprint {
	const char *directory; /* Borrowed. NULL: the current one. */
	struct named_file *files;
	size_t count;
	bool narrowed; /* A file that seemed to be an input has proved an output. */
};

/* Reads the files that the words name, unless they are known. words may be NULL. */
void fingerprint_add(struct fingerprint *fingerprint, char *const *words);

/* Call it after each run. An output is a file that its first run changes, or that changes twice
 * later on. One later change is taken for an edit, and is said. */
void fingerprint_drop_outputs(struct fingerprint *fingerprint, struct error *error);

/* For each file a colon and 16 hex digits: digests of its name and content. The caller frees it. */
char *fingerprint_text(const struct fingerprint *fingerprint);

/* The name of a file that is no longer as that text has it, or NULL. */
const char *fingerprint_edited(struct fingerprint *fingerprint, const char *saved);

/* Whether each file of one text is the same in a later one. NULL is unknown, and agrees. */
bool fingerprint_agrees(const char *saved, const char *later);

void fingerprint_release(struct fingerprint *fingerprint);
