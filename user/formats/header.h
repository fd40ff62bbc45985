/* Finds the columns that a reader knows in a header, however it spells them: in any letter case,
 * with spaces, hyphens or underscores, and with a unit after the name, in brackets or not. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "user/formats/unit.h"

struct records;

struct known_column {
	const char *name; /* One that ends with _ stands for all that start with it. */
	enum quantity quantity;
	const char *synonyms; /* NULL, or as "ram|mem": in lower case, and without separators. */
};

struct header_rules {
	const struct known_column *columns; /* Ends with { 0 }. */
	/* Whether another column is an error, unless it is among the ignored ones. Each of those is
	 * a name, or names between commas. A known column under its own name is never ignored. */
	bool refuses_others;
	const char *const *ignored;
	size_t ignored_count;
};

/* Gives each known field its usual name, its kind and its unit. */
int header_match(struct records *records, const struct header_rules *rules);
