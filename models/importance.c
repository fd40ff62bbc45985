/* An input's effect is half the mean squared change of the prediction when its cell comes from
 * another row: Sobol's total effect, by the estimator of Jansen (1999). A pair's is the part of
 * their joint change that the two single changes do not add up to (Liu and Owen 2006). */
#include "models/importance.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>

#include "models/data.h"
#include "models/random.h"

#define SAMPLE_MAX 512
#define SAMPLE_MIN 16
#define CELL_BUDGET 2e8 /* Each input costs a pass over all, so a wide table gets fewer rows. */
#define LEADERS 12      /* Pairs are sought among the most important inputs. */
#define PAIRS_KEPT 10
#define PAIR_SHARE_MIN 1e-4

struct effect {
	size_t first, second;
	double size;
};

struct permutation_test {
	const struct ct_model *model;
	struct ct_data *own, *other;
	struct ct_input *mixed;
	double plain[SAMPLE_MAX], single[LEADERS][SAMPLE_MAX], changed[SAMPLE_MAX];
	double total; /* Of all single effects. */
	bool failed;  /* Memory ran out. */
};

static bool differs(const struct permutation_test *probe, size_t input, size_t row)
{
	return probe->own->inputs[input].cells[row] != probe->other->inputs[input].cells[row];
}

/* Predicts the sample with two inputs, which may be the same, taken from other rows. A row in which
 * either stays as it was has no effect, and gets NAN: of yes/no inputs, that spares most rows. */
static void predict_mixed(struct permutation_test *probe, size_t first, size_t second,
			  double *predicted)
{
	struct ct_data data = *probe->own, *changed;
	double values[SAMPLE_MAX];
	uint32_t rows[SAMPLE_MAX];
	size_t count = 0;

	for (uint32_t row = 0; row < data.rows; row++) {
		predicted[row] = NAN;
		if (differs(probe, first, row) && differs(probe, second, row))
			rows[count++] = row;
	}
	data.inputs = probe->mixed;
	probe->mixed[first] = probe->other->inputs[first];
	probe->mixed[second] = probe->other->inputs[second];
	changed = ct_data_select(&data, rows, count);
	probe->mixed[first] = probe->own->inputs[first];
	probe->mixed[second] = probe->own->inputs[second];
	if (!changed) {
		probe->failed = true;
		return;
	}
	probe->model->learner->predict(probe->model->state, changed, values);
	for (size_t i = 0; i < count; i++)
		predicted[rows[i]] = values[i];
	free(changed);
}

static double square_or_zero(double change)
{
	return isnan(change) ? 0 : change * change;
}

static int strongest_first(const void *left, const void *right)
{
	const struct effect *const a = left, *const b = right;

	if (a->size != b->size)
		return a->size < b->size ? 1 : -1;
	if (a->first != b->first)
		return a->first < b->first ? -1 : 1;
	return (a->second > b->second) - (a->second < b->second);
}

static void measure_inputs(struct permutation_test *probe, struct effect *effects)
{
	const struct ct_data *const own = probe->own;

	for (size_t i = 0; i < own->input_count; i++)
		probe->mixed[i] = own->inputs[i];
	probe->model->learner->predict(probe->model->state, own, probe->plain);
	for (size_t i = 0; i < own->input_count; i++) {
		effects[i].first = i;
		predict_mixed(probe, i, i, probe->changed);
		for (size_t row = 0; row < own->rows; row++)
			effects[i].size +=
				square_or_zero(probe->changed[row] - probe->plain[row]) / 2;
		probe->total += effects[i].size;
	}
	qsort(effects, own->input_count, sizeof(*effects), strongest_first);
}

static size_t measure_pairs(struct permutation_test *probe, const struct effect *leaders,
			    struct effect *pairs)
{
	size_t count = 0;

	for (size_t i = 0; i < LEADERS && i < probe->own->input_count && leaders[i].size > 0; i++) {
		predict_mixed(probe, leaders[i].first, leaders[i].first, probe->single[i]);
		for (size_t j = 0; j < i; j++) {
			struct effect pair = { leaders[j].first, leaders[i].first, 0 };

			predict_mixed(probe, pair.first, pair.second, probe->changed);
			for (size_t row = 0; row < probe->own->rows; row++) {
				const double excess = probe->changed[row] - probe->single[i][row] -
						      (probe->single[j][row] - probe->plain[row]);

				pair.size += square_or_zero(excess) / 4;
			}
			if (pair.size / probe->total >= PAIR_SHARE_MIN)
				pairs[count++] = pair;
		}
	}
	qsort(pairs, count, sizeof(*pairs), strongest_first);
	return count < PAIRS_KEPT ? count : PAIRS_KEPT;
}

static int report(struct permutation_test *probe, struct effect *effects, json_t *summary)
{
	const struct ct_input *const inputs = probe->own->inputs;
	json_t *const importance = json_array(), *const interactions = json_array();
	struct effect pairs[LEADERS * LEADERS / 2];
	size_t count;
	int err = 0;

	measure_inputs(probe, effects);
	for (size_t i = 0; i < probe->own->input_count; i++) {
		const double share = isnormal(probe->total) ? effects[i].size / probe->total : 0;

		err |= json_array_append_new(importance, json_pack("{ss sf}", "input",
								   inputs[effects[i].first].name,
								   "share", share));
	}
	count = isnormal(probe->total) ? measure_pairs(probe, effects, pairs) : 0;
	for (size_t i = 0; i < count; i++)
		err |= json_array_append_new(
			interactions, json_pack("{s[ss] sf}", "inputs", inputs[pairs[i].first].name,
						inputs[pairs[i].second].name, "share",
						pairs[i].size / probe->total));
	err |= json_object_set_new(summary, "importance", importance);
	err |= json_object_set_new(summary, "interactions", interactions);
	return err || probe->failed ? -ENOMEM : 0;
}

static struct ct_data *draw_rows(const struct ct_data *data, struct ct_random *random)
{
	const double affordable = CELL_BUDGET / pow((double)data->input_count + 1, 2);
	const size_t count = (size_t)fmax(SAMPLE_MIN, fmin(SAMPLE_MAX, affordable));
	uint32_t rows[SAMPLE_MAX];

	for (size_t i = 0; i < count; i++)
		rows[i] = (uint32_t)ct_random_below(random, data->rows);
	return ct_data_select(data, rows, count);
}

int ct_importance(const struct ct_model *model, const struct ct_job *job, json_t *summary)
{
	struct effect *const effects = calloc(job->data.input_count + 1, sizeof(*effects));
	struct ct_random random = { job->seed };
	struct permutation_test probe = { .model = model };
	int err = -ENOMEM;

	probe.own = draw_rows(&job->data, &random);
	probe.other = draw_rows(&job->data, &random);
	probe.mixed = calloc(job->data.input_count + 1, sizeof(*probe.mixed));
	if (effects && probe.own && probe.other && probe.mixed)
		err = report(&probe, effects, summary);
	free(probe.mixed);
	free(probe.other);
	free(probe.own);
	free(effects);
	return err;
}
