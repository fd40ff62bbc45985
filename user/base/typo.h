/* Finds the name that a misspelt or shortened word most likely means. */
#pragma once

#include <stddef.h>

struct typo {
	const char *word;
	const char *meant; /* NULL while no name has come close. */
	size_t edits;
};

void typo_consider(struct typo *typo, const char *name);
