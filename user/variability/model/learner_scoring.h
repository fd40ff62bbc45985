/* Scoring learners side by side on rows that they have not seen. */
#pragma once

#include "models/validation.h"
#include "user/variability/model/training.h"

struct learner_result {
	const struct ct_learner *learner;
	const char **settings; /* Ends with NULL. */
	struct ct_scores scores;
	int err; /* If it refused the table, with the reason in error. */
	struct ct_error error;
};

struct evaluation {
	struct training training;
	const char *test_path, *leave_out; /* Set one of these two, or folds. */
	uint64_t folds;

	/* Filled by the calls below, in their order. */
	struct learner_result *results;
	size_t result_count;
	struct dataset test;
	size_t groups[2], group_count;
};

/* names lie between commas; NULL is the default learner. A setting, which is borrowed, goes to the
 * learners that have it. */
int evaluation_set_learners(struct evaluation *eval, const char *names, const char *const *settings,
			    size_t count, struct error *error);
int evaluation_load(struct evaluation *eval, const char *path, struct error *error);
int evaluation_score(const struct evaluation *eval, struct learner_result *result,
		     struct error *error);
void evaluation_release(struct evaluation *eval); /* After an error too. */
