#include "models/held_out.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "models/error.h"
#include "models/fold.h"
#include "models/parallel.h"

#define FOLDS_MAX 10
#define FEW_ROWS 200     /* Above this, half as many folds serve. */
#define ENOUGH_ROWS 1000 /* So many errors place their 90% quantile within a point or so. */
#define TESTED_MAX 4000
/* A round learns from at most a sixth of the table, or from LEARNED_ROWS if that is more. */
#define LEARNED_SHARE 6
#define LEARNED_ROWS 4000

struct round {
	struct ct_fold fold;
	int err;
	struct ct_error error;
};

struct held_out_folds {
	const struct ct_learner *learner;
	const struct ct_job *job;
	uint32_t *row_order;
	double *predicted; /* By row. */
	unsigned threads;  /* Of each round. */
	struct round rounds[FOLDS_MAX];
};

static int play(void *context, size_t index)
{
	struct held_out_folds *const plan = context;
	struct round *const round = &plan->rounds[index];
	struct ct_job job = *plan->job;

	job.threads = plan->threads;
	round->err =
		ct_fold_predict(plan->learner, job, round->fold, plan->predicted, &round->error);
	return round->err;
}

static int play_all(struct held_out_folds *plan, size_t count, struct ct_error *error)
{
	plan->threads = plan->job->threads / (unsigned)count;
	ct_parallel(count, plan->job->threads, play, plan);
	for (size_t i = 0; i < count; i++)
		if (plan->rounds[i].err)
			return ct_fail(error, plan->rounds[i].err, "%s",
				       plan->rounds[i].error.message);
	return 0;
}

static double first_round_error(const struct held_out_folds *plan)
{
	double sum = 0;

	for (size_t i = 0; i < plan->rounds[0].fold.tested; i++)
		sum += fabs(plan->predicted[plan->row_order[i]] -
			    plan->job->data.target[plan->row_order[i]]);
	return sum;
}

/* The step from the round's rows to all rows is judged by an equal step up to the round's rows.
 * Learning curves flatten, so only half of that gain, in logarithms, is expected again. */
static int estimate_shrink(struct held_out_folds *plan, double *shrink, struct ct_error *error)
{
	struct ct_fold *const fold = &plan->rounds[0].fold;
	const double larger = first_round_error(plan);
	int err;

	fold->learned = fold->learned * fold->learned / plan->job->data.rows;
	err = play_all(plan, 1, error);
	if (!err && larger < first_round_error(plan))
		*shrink = sqrt(larger / first_round_error(plan));
	return err;
}

static size_t smaller(size_t a, size_t b)
{
	return a < b ? a : b;
}

static int cross_validate(struct held_out_folds *plan, double *shrink, struct ct_error *error)
{
	const size_t rows = plan->job->data.rows;
	const size_t folds = rows > FEW_ROWS ? FOLDS_MAX / 2 : smaller(rows, FOLDS_MAX);
	const size_t most =
		rows / LEARNED_SHARE > LEARNED_ROWS ? rows / LEARNED_SHARE : LEARNED_ROWS;
	size_t count = 0, done = 0;
	int err;

	do {
		const size_t tested = smaller(rows * (count + 1) / folds - done, TESTED_MAX);

		plan->rounds[count++].fold = (struct ct_fold){ &plan->row_order[done], tested,
							       smaller(rows - tested, most) };
		done += tested;
	} while (count < folds && done < ENOUGH_ROWS);
	err = play_all(plan, count, error);
	memcpy(plan->job->held_out, plan->predicted, rows * sizeof(*plan->predicted));
	return !err && rows > 2 * most ? estimate_shrink(plan, shrink, error) : err;
}

static bool has_enough(const struct ct_job *job)
{
	size_t known = 0;

	for (size_t row = 0; row < job->data.rows; row++)
		known += !isnan(job->held_out[row]);
	return 2 * known > smaller(job->data.rows, ENOUGH_ROWS);
}

int ct_hold_out(const struct ct_learner *learner, const struct ct_job *job, double *shrink,
		struct ct_error *error)
{
	const size_t rows = job->data.rows;
	struct held_out_folds plan = { .learner = learner, .job = job };
	int err;

	*shrink = 1;
	if (rows < 2 || has_enough(job))
		return 0;
	plan.row_order = ct_row_order_new((struct ct_random){ job->seed }, rows);
	plan.predicted = ct_held_out_new(rows);
	err = plan.row_order && plan.predicted ? cross_validate(&plan, shrink, error)
					       : ct_no_memory(error);
	free(plan.predicted);
	free(plan.row_order);
	return err;
}
