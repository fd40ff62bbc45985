/* How close predictions came. */
#pragma once

#include "models/auto_choice.h"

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

/* What one model predicted for the held-out rows that have a target. Starts zeroed. */
struct ct_round {
	double *actual, *predicted;
	size_t count;
	double mean, median; /* Of the training targets. */
	size_t unseen_cells;
	const char *unseen_column, *unseen_level;
	char choice[CT_CHOICE_SIZE];
};

/* Sets the mean and median from the targets that are not NAN. */
int ct_round_guess(struct ct_round *round, const double *targets, size_t rows,
		   struct ct_error *error);

/* Keeps the pairs whose actual value is not NAN. Release the round, also after an error. */
int ct_round_keep(struct ct_round *round, const double *actual, const double *predicted,
		  size_t rows, struct ct_error *error);
void ct_round_release(struct ct_round *round);

/* Pools the predictions of all rounds. */
int ct_score_rounds(const struct ct_round *rounds, size_t round_count, struct ct_scores *scores,
		    struct ct_error *error);

/* Scores predictions that exist already, leaving out those whose actual value is NAN. The constant
 * guesses are the mean and median of these actual values. */
int ct_score_predictions(const double *actual, const double *predicted, size_t count,
			 struct ct_scores *scores, struct ct_error *error);
