/* Changes to a store that may displace what it holds. They say what they displace. */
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

/* Counts of profiles, pairs, patterns and working sets. */
struct merged {
	size_t added, same, replaced, skipped;
	size_t undecided; /* Conflicts under KEEP_UNDECIDED; the caller undoes the transaction. */
};

/* Call it within a transaction. Adds to *merged. source names the set in messages. Only
 * with force may a profile of another program displace one that has pairs. */
int store_merge(struct store *store, const struct profile_set *set, const char *source,
		enum keep keep, bool force, struct merged *merged, struct error *error);

/* Removes the profile, its pairs, and with the last of its name the patterns that lead to it. */
int store_remove(struct store *store, const struct profile *profile, struct error *error);

/* Fails if the map has no such pattern. */
int store_unmap(struct store *store, const char *pattern, struct error *error);
