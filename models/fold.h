/* The pieces of a cross-validation inside one fit. */
#pragma once

#include "models/learner.h"
#include "models/random.h"

/* A job's held_out: a NAN for each row. The caller frees it. NULL if memory ran out. */
double *ct_held_out_new(size_t rows);

/* The shuffled rows, twice over, so that a run may wrap around. Likewise freed. */
uint32_t *ct_row_order_new(struct ct_random random, size_t rows);

/* A run of an order of rows. Its first rows are tested, and those after them are learned from. */
struct ct_fold {
	const uint32_t *run;
	size_t tested, learned;
};

/* Runs the job on the learned rows alone, and writes predicted[row] for each tested one. */
int ct_fold_predict(const struct ct_learner *learner, struct ct_job job, struct ct_fold fold,
		    double *predicted, struct ct_error *error);
