#include "models/interval.h"

#include <math.h>
#include <stdlib.h>

#include "models/error.h"
#include "models/fitted.h"
#include "models/held_out.h"
#include "models/json.h"
#include "models/random.h"
#include "models/stats.h"

#define SAMPLE_MAX 10000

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
	const int err = sample ? ct_hold_out(learner, job, &shrink, error) : ct_no_memory(error);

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
