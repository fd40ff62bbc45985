#include "user/variability/tune/search.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "models/surrogate.h"
#include "user/base/memory.h"
#include "user/variability/model/config_set.h"
#include "user/variability/tune/local_search.h"

_Static_assert(SEARCH_RUNS_MAX <= CT_GP_ROWS_MAX, "the surrogate takes every run");
_Static_assert(SEARCH_OPTIONS_MAX <= CT_SURROGATE_AXES_MAX, "the surrogate takes every option");

#define RANDOM_RUNS 5 /* That have to succeed before a model is asked. */

/* Of the local search before each run. They keep it to milliseconds for a few dozen features and
 * runs. */
#define WHOLE_MAX 1500
#define SAMPLE 500
#define NEIGHBOURS 1000

struct guide {
	const struct search *search;
	const struct search_run *runs;
	size_t count;
	struct config_set tried;
	size_t *options, *spans, option_count; /* The features that are the surrogates' axes. */
	struct ct_surrogate *value;
	struct ct_surrogate *success; /* 0 for a failed run, else 1; NULL if none failed. */
};

/* A switch is 0 or 1. A numeric option is 0 while it is off, and else the rank of its value. */
static int32_t position_of(const struct feature_model *model, const bool *selected, size_t feature)
{
	const struct feature *const option = &model->features[feature];
	const double cell = configuration_cell(model, selected, feature);
	int32_t position = selected[feature];

	for (size_t i = 1; position && i <= option->value_count; i++)
		position += option[i].value < cell;
	return position;
}

static void place(const struct guide *guide, const bool *selected, int32_t *point)
{
	for (size_t i = 0; i < guide->option_count; i++)
		point[i] = position_of(guide->search->model, selected, guide->options[i]);
}

/* A forced feature tells something too, if a run from before has it the other way. */
static bool tells_apart(const struct guide *guide, size_t feature)
{
	const enum feature_state state = guide->search->space->states[feature];

	for (size_t i = 0; state != STATE_FREE && i < guide->count; i++)
		if (guide->runs[i].selected[feature] != (state == STATE_ON))
			return true;
	return state == STATE_FREE;
}

static bool is_option(const struct guide *guide, size_t index)
{
	const struct feature *const features = guide->search->model->features;
	const struct feature *const feature = &features[index];

	if (!feature_has_column(feature))
		return false;
	for (size_t i = 1; i <= feature->value_count; i++)
		if (tells_apart(guide, index + i))
			return true;
	if (feature->mandatory && feature->parent != NO_FEATURE &&
	    feature_has_column(&features[feature->parent]))
		return false; /* It only repeats its parent. */
	return tells_apart(guide, index);
}

static void list_options(struct guide *guide)
{
	const struct feature_model *const model = guide->search->model;

	guide->options = xcalloc(model->feature_count, sizeof(*guide->options));
	guide->spans = xcalloc(model->feature_count, sizeof(*guide->spans));
	for (size_t i = 0; i < model->feature_count; i++) {
		const size_t values = model->features[i].value_count;

		if (is_option(guide, i)) {
			guide->spans[guide->option_count] = values ? values : 1;
			guide->options[guide->option_count++] = i;
		}
	}
}

/* Learns either the runs' values or whether they succeed. NULL if that has nothing to teach yet. */
static struct ct_surrogate *learn(const struct guide *guide, bool success, uint64_t seed)
{
	int32_t *const points = xcalloc(guide->count * guide->option_count + 1, sizeof(*points));
	double values[SEARCH_RUNS_MAX];
	struct ct_trials trials = { 0, guide->option_count, guide->spans, points, values };
	struct ct_surrogate *surrogate = NULL;
	bool varies = false;

	for (size_t i = 0; i < guide->count; i++) {
		const struct search_run *const run = &guide->runs[i];

		if (!success && isnan(run->value))
			continue;
		place(guide, run->selected, &points[trials.count * trials.axes]);
		values[trials.count] = success ? !isnan(run->value) : run->value;
		varies |= values[trials.count++] != values[0];
	}
	/* A fit that fails costs one run, which is then a random one. */
	if (varies && trials.count >= RANDOM_RUNS && trials.axes <= SEARCH_OPTIONS_MAX)
		ct_surrogate_fit(&trials, seed, &surrogate);
	free(points);
	return surrogate;
}

/* What a run is worth, times its chance of success (Gelbart et al. 2014). One that will probably
 * fail comes after all others, or the doubt that a failure never removes would keep attracting. */
static double worth_of(const struct guide *guide, const bool *selected)
{
	const enum search_aim aim = guide->search->aim;
	int32_t point[SEARCH_OPTIONS_MAX];
	double chance = 1;

	if (config_set_has(&guide->tried, selected))
		return NAN;
	place(guide, selected, point);
	if (guide->success)
		chance = fmin(ct_surrogate_predict(guide->success, point), 1);
	if (chance < 0.5)
		return chance - 1;
	if (!guide->value)
		return 0;
	if (aim == SEARCH_MODEL)
		return chance * ct_surrogate_variance(guide->value, point);
	return chance * ct_surrogate_improvement(guide->value, point, aim == SEARCH_MAXIMUM);
}

static int score(void *context, const bool *selected, size_t count, double *scores)
{
	const struct guide *const guide = context;

	for (size_t i = 0; i < count; i++)
		scores[i] = worth_of(guide, &selected[i * guide->search->model->feature_count]);
	return 0;
}

static const bool *best_run(const struct guide *guide)
{
	const double sign = guide->search->aim == SEARCH_MAXIMUM ? 1 : -1;
	const bool *best = NULL;
	double top = -INFINITY;

	for (size_t i = 0; i < guide->count; i++) {
		if (sign * guide->runs[i].value > top) {
			top = sign * guide->runs[i].value;
			best = guide->runs[i].selected;
		}
	}
	return best;
}

static bool choose(struct guide *guide, struct ct_random *random, bool *next)
{
	const struct search *const search = guide->search;
	/* Without values all are tied, and only a sample breaks ties at random. */
	const struct local_search request = { .space = search->space,
					      .wanted = 1,
					      .whole = guide->value ? WHOLE_MAX : 0,
					      .sample = SAMPLE,
					      .neighbours =
						      NEIGHBOURS + 4 * search->model->feature_count,
					      .start = best_run(guide),
					      .seed = ct_random_next(random),
					      .score = score,
					      .context = guide };
	struct top_list ranking = { 0 };
	const bool *chosen;

	if (guide->value || guide->success)
		local_search_run(&request, &ranking);
	chosen = ranking.count ? ranking.each[0].selected : config_set_draw(&guide->tried, random);
	if (chosen)
		memcpy(next, chosen, search->model->feature_count * sizeof(*next));
	top_list_release(&ranking);
	return chosen;
}

bool search_next(const struct search *search, const struct search_run *runs, size_t count,
		 bool *next, double *estimated_error, struct error *error)
{
	struct guide guide = { search, runs, count, .tried.space = search->space };
	struct ct_random random = ct_random_stream(search->seed, count);
	bool found;

	for (size_t i = 0; i < count; i++)
		config_set_add(&guide.tried, runs[i].selected);
	list_options(&guide);
	if (!count && guide.option_count > SEARCH_OPTIONS_MAX)
		note(error,
		     "%zu options vary, and the search can model %d, so all runs are random ones; "
		     "force some on or off",
		     guide.option_count, SEARCH_OPTIONS_MAX);
	guide.value = learn(&guide, false, ct_random_next(&random));
	guide.success = learn(&guide, true, ct_random_next(&random));
	*estimated_error = guide.value ? ct_surrogate_fault(guide.value) : NAN;
	found = choose(&guide, &random, next);

	ct_surrogate_free(guide.value);
	ct_surrogate_free(guide.success);
	free(guide.options);
	free(guide.spans);
	config_set_release(&guide.tried);
	return found;
}
