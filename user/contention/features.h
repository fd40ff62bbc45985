/* Profiles and pairs as tables to learn from. They are first gathered, from a store or from files,
 * and then joined. docs/formats.md describes the tables. */
#pragma once

#include "user/contention/store.h"

/* In a table of profiles, these come before a probe's name, so that no bound looks like an input.
 */
#define LOW_PREFIX "low_"
#define HIGH_PREFIX "high_"

struct ct_table;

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
struct findings {
	struct profile **profiles;
	size_t profile_count;
	struct observation *observations;
	size_t observation_count;
	struct tenant_map map;
	struct sizing *sizings;
	size_t sizing_count;
	char *profile_source, *pair_source; /* For messages. */
};

/* Call either the first or the other two, once. Release the findings after a failure too. */
int findings_load(struct findings *findings, struct store *store);
int findings_read_profiles(struct findings *findings, const char *path);
int findings_read_pairs(struct findings *findings, const char *path);

/* Reads either table: one that has a victim holds pairs. */
int findings_read_table(struct findings *findings, const char *path);

/* Keeps the profiles that one of the names or globs matches, or all if there is none, under the
 * conditions that only admits. It sorts them. A name that matches nothing is an error. */
int findings_choose(struct findings *findings, char *const *names, size_t count,
		    const struct conditions *only);

/* After that, drops the pairs, patterns and working sets of the profiles that have gone. */
void findings_prune(struct findings *findings);

void findings_drop_pairs(struct findings *findings);
void findings_release(struct findings *findings);

enum features_table {
	TABLE_FEATURES, /* Cheng's Eq. 5 and 6: the victim's vcs_*, the aggressor's vci_*, and pd.
			 */
	TABLE_PROFILES, /* What findings_read_profiles() reads. */
	TABLE_PAIRS,    /* What findings_read_pairs() reads. */
};

struct features_options {
	enum features_table table;
	struct conditions only; /* Texts or globs; NULL admits all. */
	bool mix_host_types;
};

/* Sorts the profiles by name. Fails if no row is left, or if the rows mix conditions. The caller
 * frees *out. */
int features_tabulate(struct findings *findings, const struct features_options *options,
		      struct ct_table **out);
