/* How well a learner predicts rows that it has not seen. Rows without a target are left out, and
 * the scores pool the predictions of all rounds. Rounds run on the options' threads, and the scores
 * do not depend on them. */
#pragma once

#include "models/choice.h"
#include "models/options.h"

#define CT_CHOICES_MAX 32

struct ct_choice {
	char name[CT_CHOICE_SIZE];
	size_t rounds;
};

/* What is undefined, such as the correlation of a constant, is NAN. */
struct ct_scores {
	size_t rows; /* Predictions scored. */
	double correlation, mae, rmse;
	double rrse; /* rmse over that of guessing the training rows' mean. */
	/* A fault is |actual - predicted| / |actual|. An actual 0 has none. */
	double mean_fault, median_fault;
	double baseline_mae; /* Of guessing the training rows' median. */
	/* Held-out cells with a level that their round had not learned, which count as missing. The
	 * names are those of the first, and are borrowed from the table. */
	size_t unseen_cells;
	const char *unseen_column, *unseen_level;
	struct ct_choice choices[CT_CHOICES_MAX]; /* Of "auto", the most frequent first. */
	size_t choice_count;
};

/* Scores predictions that exist already, leaving out those whose actual value is NAN. The constant
 * guesses are the mean and median of these actual values. */
int ct_score_predictions(const double *actual, const double *predicted, size_t count,
			 struct ct_scores *scores, struct ct_error *error);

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
