/* Profiles and pairs as tables to learn from. docs/reference/tables.md describes the tables. */
#pragma once

#include "user/base/error.h"
#include "user/contention/profiles/profile_set.h"

struct ct_table;

enum features_table {
	TABLE_FEATURES, /* Cheng's Eq. 5 and 6: the victim's vcs_*, the aggressor's vci_*, pd. */
	TABLE_PROFILES, /* What profile_set_read_profiles() reads. */
	TABLE_PAIRS,    /* What profile_set_read_pairs() reads. */
};

struct features_options {
	enum features_table table;
	struct conditions only; /* Texts or globs; NULL admits all. */
	bool mix_host_types;
};

/* Sorts the profiles by name. Fails if no row is left, or if the rows mix conditions. The caller
 * frees *out. */
int features_tabulate(struct profile_set *set, const struct features_options *options,
		      struct ct_table **out, struct error *error);
