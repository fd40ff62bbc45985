/* How well a learner predicts rows that it has not seen. Rows without a target are left out, and
 * the scores pool the predictions of all rounds. Rounds run on the options' threads, and the scores
 * do not depend on them. */
#pragma once

#include "models/options.h"
#include "models/scores.h"

int ct_validate_test(const struct ct_table *train, const struct ct_table *test,
		     const struct ct_fit_options *options, struct ct_scores *scores,
		     struct ct_error *error);

/* The seed alone deals the rows into folds, so all learners get the same ones. */
int ct_validate_folds(const struct ct_table *table, size_t folds,
		      const struct ct_fit_options *options, struct ct_scores *scores,
		      struct ct_error *error);

/* For each name in these nominal columns, learns from the rows that do not have it in any of them,
 * and scores the others. */
int ct_validate_groups(const struct ct_table *table, const size_t *columns, size_t column_count,
		       const struct ct_fit_options *options, struct ct_scores *scores,
		       struct ct_error *error);
