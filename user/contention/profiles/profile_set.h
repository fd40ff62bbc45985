/* Profiles and pairs in memory, gathered from a store or from files. */
#pragma once

#include "user/base/error.h"
#include "user/contention/profiles/store.h"

/* In a table of profiles, these come before a probe's name, so that no bound looks like an input.
 */
#define LOW_PREFIX "low_"
#define HIGH_PREFIX "high_"

#define PROBES_MAX 1000 /* Of a profile that is read from a file. */

struct observation {
	struct pair pair;
	struct conditions conditions;
	size_t line;      /* In its file; 0 if it is from a store. */
	int64_t saved_at; /* As of a profile. */
};

bool observation_involves(const struct observation *seen, const struct profile *profile);
void observation_release(struct observation *seen);

struct sizing {
	char *host_type;
	struct working_sets sets;
};

/* Starts zeroed, and owns all that it points to. */
struct profile_set {
	struct profile **profiles;
	size_t profile_count;
	struct observation *observations;
	size_t observation_count;
	struct tenant_map map;
	struct sizing *sizings;
	size_t sizing_count;
	char *profile_source, *pair_source; /* For messages. */
};

/* Call one of the first two, or the last two, once. Release the set after a failure too. */
int profile_set_load(struct profile_set *set, struct store *store, struct error *error);
int profile_set_read_store(struct profile_set *set, const char *path,
			   struct error *error); /* As in store_open(). */
int profile_set_read_profiles(struct profile_set *set, const char *path, struct error *error);
int profile_set_read_pairs(struct profile_set *set, const char *path, struct error *error);

/* Reads either table: one that has a victim holds pairs. */
int profile_set_read_table(struct profile_set *set, const char *path, struct error *error);

/* Sorts the profiles by name. Fails if there is none, or one is there twice. */
int profile_set_sort(struct profile_set *set, struct error *error);

struct namesakes {
	size_t first, end; /* Positions; equal if there is none. */
};

/* These two need the profiles sorted by name. */
struct namesakes profile_set_named(const struct profile_set *set, const char *name);
bool profile_set_has(const struct profile_set *set, const char *name);

/* Keeps the profiles that one of the names or globs matches, or all if there is none, under the
 * conditions that only admits. It sorts them. A name that matches nothing is an error. */
int profile_set_choose(struct profile_set *set, char *const *names, size_t count,
		       const struct conditions *only, struct error *error);

/* After that, drops the pairs, patterns and working sets of the profiles that have gone. */
void profile_set_prune(struct profile_set *set);

void profile_set_drop_pairs(struct profile_set *set);
void profile_set_release(struct profile_set *set);
