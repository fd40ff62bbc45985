/* A model tree, as in Cheng et al. 2016. */
#include <stdlib.h>

#include "models/error.h"
#include "models/forest.h"
#include "models/json.h"
#include "models/model_tree.h"

#define WIDTH_MAX 500

enum {
	DEPTH,
	MIN_LEAF,
	SMOOTHING
};

static int plant(const struct ct_job *job, const struct ct_sorted *sorted, struct ct_random *random,
		 uint32_t *sample, struct ct_tree *tree)
{
	const struct ct_growth growth = { .depth = job->settings[DEPTH],
					  .min_leaf = job->settings[MIN_LEAF] };

	(void)random;
	return ct_tree_grow(sorted, sample, job->data.rows, &growth, tree);
}

static int fit(const struct ct_job *job, void **state, struct ct_error *error)
{
	void *grown = NULL;
	int err = ct_encoded_fit(&job->data, WIDTH_MAX, sizeof(struct ct_model_tree), state, error);

	if (!err)
		err = ct_forest_fit(job, 1, plant, &grown, error);
	if (!err && ct_model_tree_build(&job->data, ((struct ct_forest *)grown)->trees,
					job->settings[SMOOTHING], *state))
		err = ct_no_memory(error);
	ct_forest_free(grown);
	return err;
}

static void predict(const void *state, const struct ct_data *data, double *predicted)
{
	const struct ct_model_tree *const model = state;
	const struct ct_tree *const tree = &model->tree;

	for (size_t row = 0; row < data->rows; row++) {
		uint32_t at = 0;

		while (tree->nodes[at].left)
			at = ct_tree_step(tree, &tree->nodes[at], data, row);
		predicted[row] =
			ct_equation_predict(&model->equations[at], &model->encoding, data, row);
	}
}

/* The leaves' equations are in the order of the tree's nodes. */
static json_t *save(const void *state)
{
	const struct ct_model_tree *const model = state;
	json_t *leaves = json_array();

	for (size_t i = 0; i < model->tree.node_count; i++)
		if (!model->tree.nodes[i].left)
			leaves = ct_json_append(leaves, ct_equation_save(&model->equations[i]));
	return json_pack("{sososo}", "terms", ct_encoding_save(&model->encoding), "tree",
			 ct_tree_save(&model->tree), "leaves", leaves);
}

static int load(json_t *json, const struct ct_table *columns, void **state)
{
	int err = ct_encoded_load(json, columns, sizeof(struct ct_model_tree), state);
	struct ct_model_tree *const model = *state;
	const json_t *const leaves = json_object_get(json, "leaves");
	size_t leaf = 0;

	if (!err)
		err = ct_tree_load(json_object_get(json, "tree"), columns, &model->tree);
	if (err)
		return err;
	model->equations = calloc(model->tree.node_count, sizeof(*model->equations));
	if (!model->equations)
		return -ENOMEM;
	for (size_t i = 0; !err && i < model->tree.node_count; i++)
		if (!model->tree.nodes[i].left)
			err = ct_equation_load(json_array_get(leaves, leaf++), &model->encoding,
					       &model->equations[i]);
	return !err && leaf != json_array_size(leaves) ? -EBADMSG : err;
}

static int explain_leaf(const void *state, const struct ct_table *columns, uint32_t leaf,
			json_t *json)
{
	const struct ct_model_tree *const model = state;

	return ct_equation_explain(&model->equations[leaf], &model->encoding, columns, json);
}

static int explain(const void *state, const struct ct_table *columns, json_t *explanation)
{
	const struct ct_model_tree *const model = state;

	return ct_tree_explain(&model->tree, columns, explain_leaf, model, explanation);
}

static void release(void *state)
{
	struct ct_model_tree *const model = state;

	if (!model)
		return;
	for (size_t i = 0; model->equations && i < model->tree.node_count; i++)
		free(model->equations[i].weights);
	free(model->equations);
	free(model->encoding.terms);
	ct_tree_release(&model->tree);
	free(model);
}

const struct ct_learner ct_m5p = {
	.name = "m5p",
	.settings = {
		[DEPTH] = CT_SETTING_DEPTH,
		[MIN_LEAF] = CT_SETTING_MIN_LEAF(2),
		[SMOOTHING] = { "smoothing", .fallback = 15, .min = 0, .max = CT_ROWS_MAX },
	},
	.fit = fit,
	.predict = predict,
	.save = save,
	.load = load,
	.explain = explain,
	.free = release,
};
