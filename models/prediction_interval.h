/* Prediction intervals for any learner, from its errors on rows that it had not seen. */
#pragma once

#include "models/learner.h"

#define CT_MISSES_MAX 199

/* A miss is an absolute error over its scale, which is base + slope * |prediction|. The k-th of
 * count ascending misses covers k / (count + 1) of new rows. */
struct ct_intervals {
	double base, slope;
	size_t count;
	double misses[CT_MISSES_MAX];
};

/* Call it once the learner has run the job, whose held_out it may overwrite. */
int ct_intervals_fit(const struct ct_learner *learner, const struct ct_job *job,
		     struct ct_intervals *intervals, struct ct_error *error);

json_t *ct_intervals_save(const struct ct_intervals *intervals);     /* NULL if memory ran out. */
int ct_intervals_load(json_t *json, struct ct_intervals *intervals); /* 0 or -EBADMSG. */
