/* A tree with reduced-error pruning, as in Cheng et al. 2016. */
#include "models/forest.h"

enum {
	DEPTH,
	MIN_LEAF
};

static int plant(const struct ct_job *job, const struct ct_sorted *sorted, struct ct_random *random,
		 uint32_t *sample, struct ct_tree *tree)
{
	const struct ct_growth growth = { .depth = job->settings[DEPTH],
					  .min_leaf = job->settings[MIN_LEAF],
					  .threads = job->threads };

	ct_random_shuffle(random, sample, job->data.rows);
	return ct_tree_grow_pruned(sorted, sample, job->data.rows, &growth, tree);
}

static int fit(const struct ct_job *job, void **state, struct ct_error *error)
{
	return ct_forest_fit(job, 1, plant, state, error);
}

const struct ct_learner ct_reptree = {
	.name = "reptree",
	.settings = {
		[DEPTH] = CT_SETTING_DEPTH,
		[MIN_LEAF] = CT_SETTING_MIN_LEAF(2),
	},
	.fit = fit,
	.predict = ct_forest_mean,
	.explain = ct_forest_explain_tree,
	CT_FOREST_STATE,
};
