/* The regression tree of Guo et al. 2012: never pruned, with sizes that follow from the rows. */
#include "models/forest.h"

enum {
	DEPTH,
	MIN_LEAF
};

/* The paper's Intuition 4, where minbucket is our min_leaf. */
static struct ct_growth sizes_for(size_t rows)
{
	const double tenth = floor((double)(rows + 5) / 10);

	return (struct ct_growth){ .min_leaf = fmax(rows < 100 ? tenth : floor(tenth / 2), 2),
				   .min_split = fmax(rows < 100 ? 2 * tenth : tenth, 4) };
}

static int plant(const struct ct_job *job, const struct ct_sorted *sorted, struct ct_random *random,
		 uint32_t *sample, struct ct_tree *tree)
{
	struct ct_growth growth = sizes_for(job->data.rows);

	(void)random;
	growth.depth = job->settings[DEPTH];
	growth.threads = job->threads;
	if (job->settings[MIN_LEAF]) {
		growth.min_leaf = job->settings[MIN_LEAF];
		growth.min_split = 2 * growth.min_leaf;
	}
	return ct_tree_grow(sorted, sample, job->data.rows, &growth, tree);
}

static int fit(const struct ct_job *job, void **state, struct ct_error *error)
{
	return ct_forest_fit(job, 1, plant, state, error);
}

const struct ct_learner ct_cart = {
	.name = "cart",
	.settings = {
		[DEPTH] = CT_SETTING_DEPTH,
		[MIN_LEAF] = CT_SETTING_MIN_LEAF(0), /* 0: by Intuition 4. */
	},
	.fit = fit,
	.predict = ct_forest_mean,
	.explain = ct_forest_explain_tree,
	CT_FOREST_STATE,
};
