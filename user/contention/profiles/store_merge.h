/* Changes to a store that may displace what it holds. They note what they displace. */
#pragma once

#include "user/base/error.h"
#include "user/contention/profiles/profile_set.h"

/* Which stays, where the store and the set hold different things under one key. */
enum keep {
	KEEP_OURS,
	KEEP_THEIRS,
	KEEP_NEWER, /* Ours, unless both have a date. */
	KEEP_UNDECIDED,
};

#define KEEP_CHOICES "ours|theirs|newer" /* In the enum's order. */

/* Takes in all of these files, as exchange_read() reads them, or nothing. A conflict under
 * KEEP_UNDECIDED is an error. Only with force may a profile of another program displace one that
 * has pairs. */
int store_merge(struct store *store, char *const *paths, size_t count, enum keep keep, bool force,
		struct error *error);

/* Removes the profile, its pairs, and with the last of its name the patterns that lead to it. */
int store_remove(struct store *store, const struct profile *profile, struct error *error);

/* Fails if the map has no such pattern. */
int store_unmap(struct store *store, const char *pattern, struct error *error);
