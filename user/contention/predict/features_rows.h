/* The rows of a table from a profile set: chosen, joined, and checked not to mix conditions. */
#pragma once

#include "user/base/error.h"
#include "user/contention/predict/features.h"

/* All but mix is borrowed from the set. In a table of profiles, only the victim is set. */
struct features_row {
	const struct profile *victim, *aggressor;
	struct profile *mix; /* If there are several aggressors, the one that stands for them. */
	const struct pair *pair;
	struct conditions conditions; /* What any of the three knows. */
};

/* Gives at least one row. The caller frees *rows, after a failure too. */
int features_rows(struct profile_set *set, const struct features_options *options,
		  struct features_row **rows, size_t *count, struct error *error);
void features_rows_free(struct features_row *rows, size_t count);
