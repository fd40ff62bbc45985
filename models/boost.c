/* Gradient boosting of least-squares trees (Friedman 2001), on histograms (Ke et al. 2017). */
#include "models/booster.h"
#include "models/error.h"
#include "models/forest.h"
#include "models/stats.h"

enum {
	TREES,
	DEPTH,
	RATE,
	MIN_LEAF
};

/* The forest is a sum. Its first tree is one leaf, which holds the mean. */
static int fit(const struct ct_job *job, void **state, struct ct_error *error)
{
	const struct ct_data *const data = &job->data;
	const size_t trees = data->input_count ? (size_t)job->settings[TREES] : 0;
	const struct ct_boosting boosting = { .base = ct_mean(data->target, data->rows),
					      .rate = job->settings[RATE],
					      .depth = (unsigned)job->settings[DEPTH],
					      .min_leaf = (unsigned)job->settings[MIN_LEAF],
					      .threads = job->threads };
	const struct ct_node mean = { .value = boosting.base, .rows = (uint32_t)data->rows };
	struct ct_forest *forest;

	if (data->rows > CT_BOOSTER_ROWS_MAX)
		return ct_fail(error, -E2BIG, "boost takes at most %d rows; train on a sample",
			       CT_BOOSTER_ROWS_MAX);
	*state = forest = ct_forest_new(1 + trees);
	if (!forest)
		return ct_no_memory(error);
	if (ct_tree_add_node(&forest->trees[0], &mean) ||
	    (trees && ct_booster_grow(data, &boosting, &forest->trees[1], trees)))
		return ct_no_memory(error);
	return 0;
}

const struct ct_learner ct_boost = {
	.name = "boost",
	.settings = {
		[TREES] = { "trees", .fallback = 200, .min = 1, .max = 10000 },
		[DEPTH] = { "depth", .fallback = 4, .min = 1, .max = CT_BOOSTER_DEPTH_MAX },
		[RATE] = { "rate", .fallback = 0.08, .min = 0.0001, .max = 1, .fractional = true },
		[MIN_LEAF] = CT_SETTING_MIN_LEAF(3),
	},
	.fit = fit,
	.predict = ct_forest_sum,
	CT_FOREST_STATE,
};
