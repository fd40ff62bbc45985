/* Intervals from the errors on training rows of models that did not learn from them, which are
 * fitted at a bounded cost. */
#include "models/prediction_interval.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "models/error.h"
#include "models/fitted.h"
#include "models/fold.h"
#include "models/json.h"
#include "models/learner.h"
#include "models/parallel.h"
#include "models/random.h"
#include "models/stats.h"

#define FOLDS_MAX 10
#define FEW_ROWS 200     /* Above this, half as many folds serve. */
#define ENOUGH_ROWS 1000 /* So many errors place their 90% quantile within a point or so. */
#define TESTED_MAX 4000
/* A round learns from at most a sixth of the table, or from LEARNED_ROWS if that is more. */
#define LEARNED_SHARE 6
#define LEARNED_ROWS 4000
#define SAMPLE_MAX 10000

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
	struct ct_error *error;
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

static int play_all(struct held_out_folds *plan, size_t count)
{
	plan->threads = plan->job->threads / (unsigned)count;
	ct_parallel(count, plan->job->threads, play, plan);
	for (size_t i = 0; i < count; i++)
		if (plan->rounds[i].err)
			return ct_fail(plan->error, plan->rounds[i].err, "%s",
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
static int estimate_shrink(struct held_out_folds *plan, double *shrink)
{
	struct ct_fold *const fold = &plan->rounds[0].fold;
	const double larger = first_round_error(plan);
	int err;

	fold->learned = fold->learned * fold->learned / plan->job->data.rows;
	err = play_all(plan, 1);
	if (!err && larger < first_round_error(plan))
		*shrink = sqrt(larger / first_round_error(plan));
	return err;
}

static size_t smaller(size_t a, size_t b)
{
	return a < b ? a : b;
}

static int cross_validate(struct held_out_folds *plan, double *shrink)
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
	err = play_all(plan, count);
	memcpy(plan->job->held_out, plan->predicted, rows * sizeof(*plan->predicted));
	return !err && rows > 2 * most ? estimate_shrink(plan, shrink) : err;
}

static bool has_enough(const struct ct_job *job)
{
	size_t known = 0;

	for (size_t row = 0; row < job->data.rows; row++)
		known += !isnan(job->held_out[row]);
	return 2 * known > smaller(job->data.rows, ENOUGH_ROWS);
}

/* Fills enough of job->held_out to judge errors by, unless the learner has. On a large table the
 * models behind them learn from a part of it, and *shrink, at most 1, estimates how much smaller
 * the errors of the full model are. */
static int hold_out(const struct ct_learner *learner, const struct ct_job *job, double *shrink,
		    struct ct_error *error)
{
	const size_t rows = job->data.rows;
	struct held_out_folds plan = { .learner = learner, .job = job, .error = error };
	int err;

	*shrink = 1;
	if (rows < 2 || has_enough(job))
		return 0;
	plan.row_order = ct_row_order_new((struct ct_random){ job->seed }, rows);
	plan.predicted = ct_held_out_new(rows);
	err = plan.row_order && plan.predicted ? cross_validate(&plan, shrink)
					       : ct_no_memory(error);
	free(plan.predicted);
	free(plan.row_order);
	return err;
}

/* Of held-out rows: the size of each prediction, and of its error. */
struct error_sample {
	size_t count;
	double sizes[SAMPLE_MAX], errors[SAMPLE_MAX];
};

/* Every held-out row is equally likely to stay, however the table is ordered. */
static void draw_sample(const struct ct_job *job, struct error_sample *sample)
{
	struct ct_random random = { job->seed };
	size_t seen = 0;

	for (size_t row = 0; row < job->data.rows; row++) {
		size_t slot;

		if (!isfinite(job->held_out[row]))
			continue;
		seen++;
		slot = seen <= SAMPLE_MAX ? sample->count++ : ct_random_below(&random, seen);
		if (slot < SAMPLE_MAX) {
			sample->sizes[slot] = fabs(job->held_out[row]);
			sample->errors[slot] = fabs(job->held_out[row] - job->data.target[row]);
		}
	}
}

/* The negative log-likelihood of Laplace errors with this scale, less a constant. */
static double misfit(const struct error_sample *sample, double base, double slope)
{
	double misses = 0, logs = 0;

	for (size_t i = 0; i < sample->count; i++) {
		const double scale = base + slope * sample->sizes[i];

		misses += sample->errors[i] / scale;
		logs += log(scale);
	}
	return (double)sample->count * log(misses) + logs;
}

/* Errors count as absolute unless a scale that grows with the prediction fits clearly better. */
static void choose_scale(const struct error_sample *sample, struct ct_intervals *intervals)
{
	static const double bases[] = { 0.75, 0.5, 0.25, 0.1, 0.03, 0.01 };
	const double typical = ct_mean(sample->sizes, sample->count);
	double best = misfit(sample, 1, 0) - 1;

	intervals->base = 1;
	for (size_t i = 0; isnormal(typical) && i < sizeof(bases) / sizeof(bases[0]); i++) {
		const double slope = (1 - bases[i]) / typical;
		const double candidate = misfit(sample, bases[i], slope);

		if (candidate < best) {
			best = candidate;
			intervals->base = bases[i];
			intervals->slope = slope;
		}
	}
}

static void keep_misses(struct error_sample *sample, double shrink, struct ct_intervals *intervals)
{
	const size_t all = sample->count, kept = all < CT_MISSES_MAX ? all : CT_MISSES_MAX;

	for (size_t i = 0; i < all; i++)
		sample->errors[i] *=
			shrink / (intervals->base + intervals->slope * sample->sizes[i]);
	ct_sort_doubles(sample->errors, all);
	for (size_t k = 1; k <= kept; k++)
		intervals->misses[k - 1] = sample->errors[(k * (all + 1) - 1) / (kept + 1)];
	intervals->count = kept;
}

int ct_intervals_fit(const struct ct_learner *learner, const struct ct_job *job,
		     struct ct_intervals *intervals, struct ct_error *error)
{
	struct error_sample *const sample = calloc(1, sizeof(*sample));
	double shrink;
	const int err = sample ? hold_out(learner, job, &shrink, error) : ct_no_memory(error);

	if (!err) {
		draw_sample(job, sample);
		choose_scale(sample, intervals);
		keep_misses(sample, shrink, intervals);
	}
	free(sample);
	return err;
}

json_t *ct_intervals_save(const struct ct_intervals *intervals)
{
	return json_pack("{sf sf so}", "base", intervals->base, "slope", intervals->slope, "misses",
			 ct_json_save_numbers(intervals->misses, intervals->count));
}

int ct_intervals_load(json_t *json, struct ct_intervals *intervals)
{
	json_t *misses;

	if (json_unpack(json, "{sF sF so}", "base", &intervals->base, "slope", &intervals->slope,
			"misses", &misses) ||
	    intervals->base <= 0 || intervals->slope < 0 || json_array_size(misses) > CT_MISSES_MAX)
		return -EBADMSG;
	intervals->count = json_array_size(misses);
	if (!ct_json_load_numbers(misses, intervals->misses, intervals->count))
		return -EBADMSG;
	for (size_t i = 0; i < intervals->count; i++)
		if (intervals->misses[i] < (i ? intervals->misses[i - 1] : 0))
			return -EBADMSG;
	return 0;
}

int ct_model_interval(const struct ct_model *model, double coverage, double predicted,
		      struct ct_range *range, struct ct_error *error)
{
	const struct ct_intervals *intervals;
	double count, rank, reach;

	if (!model || !range)
		return ct_null_argument(error);
	intervals = &model->intervals;
	count = (double)intervals->count;
	rank = fmax(1, ceil(coverage * (count + 1) - 1e-9));
	if (!(coverage > 0 && coverage < 1))
		return ct_fail(error, -EINVAL,
			       "an interval holds more than 0%% and less than 100%%");
	if (!intervals->base)
		return ct_fail(error, -ENODATA, "the model keeps no intervals; train it again");
	if (rank > count)
		return ct_fail(error, -ERANGE,
			       "the model's held-out errors support an interval of at most %g%%; "
			       "ask for less%s",
			       floor(1000 * count / (count + 1)) / 10,
			       count < CT_MISSES_MAX ? ", or train on more rows" : "");
	reach = intervals->misses[(size_t)rank - 1] *
		(intervals->base + intervals->slope * fabs(predicted));
	*range = (struct ct_range){ predicted - reach, predicted + reach };
	return 0;
}
