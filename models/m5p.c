/* A tree with an equation in each leaf, built as M5 does (Quinlan 1992; Wang and Witten 1997) and
 * used in Cheng et al. 2016. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "models/data.h"
#include "models/equation.h"
#include "models/error.h"
#include "models/forest.h"
#include "models/json.h"
#include "models/least_squares.h"
#include "models/tree.h"

/* A smaller share of a node's deviation is taken for no error at all. */
#define EXACT 1e-5
#define WIDTH_MAX 500

enum {
	DEPTH,
	MIN_LEAF,
	SMOOTHING
};

/* Starts zeroed. */
struct model_tree {
	struct ct_encoding encoding;
	struct ct_tree tree;
	struct ct_equation *equations; /* One a node, and empty in a split. */
};

/* What stands at a node of the grown tree: its equation, or the splits below it. */
struct node_fit {
	struct ct_equation equation;
	double error; /* The sum of squared residuals. */
	size_t parameters;
	bool splits;
};

struct m5_builder {
	const struct ct_data *data;
	const struct ct_tree *grown;
	double smoothing;
	struct model_tree *model;
	struct node_fit *choices;
	/* Splits are numbered as they are visited, so those below a node are the ones after it. */
	size_t visits, *last_tested; /* By input. */
	uint32_t *candidates;
};

/* The error to expect on new rows: the more parameters a row, the further above that on its own. */
static double expected_error(double error, size_t rows, size_t parameters)
{
	const double n = (double)rows, v = (double)parameters;

	return sqrt(error / n) * (n > v ? (n + 2 * v) / (n - v) : 10);
}

/* Enters terms greedily, and keeps the equation along the way with the least expected error. */
static int select_terms(const struct ct_regression *problem, struct node_fit *choice)
{
	struct ct_least_squares fit;
	double least = INFINITY;
	int err = ct_least_squares_start(problem, &fit);

	for (size_t parameters = 1; !err; parameters++) {
		const double error = ct_least_squares_error(&fit);
		const double expected = expected_error(error, problem->row_count, parameters);
		const size_t next = ct_least_squares_best(&fit);

		if (expected < least) {
			least = expected;
			choice->error = error;
			choice->parameters = parameters;
			err = ct_least_squares_equation(&fit, &choice->equation);
		}
		if (next == CT_NOT_FOUND || 2 * (parameters + 1) > problem->row_count)
			break;
		ct_least_squares_enter(&fit, next);
	}
	/* Or rounding would decide between an exact equation and exact splits. */
	if (!err && choice->error < EXACT * EXACT * fit.squares[problem->count])
		choice->error = 0;
	ct_least_squares_release(&fit);
	return err;
}

/* Moves the rows that go left to the front, and counts them. */
static size_t partition(const struct m5_builder *builder, const struct ct_node *split,
			uint32_t *rows, size_t count)
{
	size_t left = 0;

	for (size_t i = 0; i < count; i++) {
		const uint32_t row = rows[i];

		if (ct_tree_step(builder->grown, split, builder->data, row) == split->left) {
			rows[i] = rows[left];
			rows[left++] = row;
		}
	}
	return left;
}

static bool varies(const struct ct_regression *problem, const struct ct_term *term)
{
	const double first = ct_encode(term, problem->data, problem->rows[0]);

	for (size_t i = 1; i < problem->row_count; i++)
		if (ct_encode(term, problem->data, problem->rows[i]) != first)
			return true;
	return false;
}

/* Fits a node's equation to the inputs that are tested at or below it. */
static int regress(const struct m5_builder *builder, size_t visit, const uint32_t *rows,
		   size_t count, struct node_fit *choice)
{
	const struct ct_encoding *const encoding = &builder->model->encoding;
	struct ct_regression problem = { .data = builder->data,
					 .encoding = encoding,
					 .rows = rows,
					 .row_count = count,
					 .terms = builder->candidates };

	for (uint32_t i = 0; i < encoding->width; i++)
		if (builder->last_tested[encoding->terms[i].input] >= visit &&
		    varies(&problem, &encoding->terms[i]))
			builder->candidates[problem.count++] = i;
	return select_terms(&problem, choice);
}

/* From the leaves up, keeps a split only if it promises less error than one equation. */
static int prune(struct m5_builder *builder, uint32_t index, uint32_t *rows, size_t count)
{
	const struct ct_node *const node = &builder->grown->nodes[index];
	const struct node_fit *const children = &builder->choices[node->left];
	struct node_fit *const choice = &builder->choices[index];
	const size_t visit = ++builder->visits;
	size_t left, parameters;
	double error;

	if (!node->left)
		return regress(builder, visit, rows, count, choice);
	builder->last_tested[node->input] = visit;
	left = partition(builder, node, rows, count);
	if (prune(builder, node->left, rows, left) ||
	    prune(builder, node->left + 1, rows + left, count - left) ||
	    regress(builder, visit, rows, count, choice))
		return -ENOMEM;

	error = children[0].error + children[1].error;
	parameters = children[0].parameters + children[1].parameters + 1;
	choice->splits = expected_error(error, count, parameters) <
			 expected_error(choice->error, count, choice->parameters);
	if (choice->splits) {
		choice->error = error;
		choice->parameters = parameters;
	}
	return 0;
}

static void add_share(double *blend, size_t width, const struct ct_equation *equation, double share)
{
	for (size_t i = 0; i < equation->count; i++)
		blend[equation->weights[i].term] += share * equation->weights[i].value;
	blend[width] += share * equation->intercept;
}

/* Copies what is left of the grown node `from` to the model's node `to`. Smoothing passes a child's
 * prediction p up as (n p + k q) / (n + k), where q is the parent's and n the child's rows. That is
 * linear, so it is done here once: blend holds what the ancestors add, and share is what they leave
 * to this node. The next depth's blend follows it in memory. */
static int smooth(const struct m5_builder *builder, uint32_t from, size_t to, double *blend,
		  double share)
{
	const struct node_fit *const choice = &builder->choices[from];
	const uint32_t children = builder->grown->nodes[from].left;
	struct ct_tree *const tree = &builder->model->tree;
	const size_t width = builder->model->encoding.width, left = tree->node_count;
	double *const next = blend + width + 1;
	int err = 0;

	tree->nodes[to].left = choice->splits ? (uint32_t)left : 0;
	if (!choice->splits) {
		add_share(blend, width, &choice->equation, share);
		return ct_equation_from(blend, width, &builder->model->equations[to]);
	}
	for (uint32_t side = 0; !err && side < 2; side++)
		err = ct_tree_add_node(tree, &builder->grown->nodes[children + side]);
	for (uint32_t side = 0; !err && side < 2; side++) {
		const double rows = tree->nodes[left + side].rows;
		const double kept = share * (rows / (rows + builder->smoothing));

		memcpy(next, blend, (width + 1) * sizeof(*next));
		add_share(next, width, &choice->equation, share - kept);
		err = smooth(builder, children + side, left + side, next, kept);
	}
	return err;
}

/* Prunes a tree that was grown on all of data into a model that has only its encoding. A parent's
 * equation counts in its child's as much as `smoothing` rows would. Returns 0 or -ENOMEM. */
static int build(const struct ct_job *job, const struct ct_tree *grown, struct model_tree *model)
{
	const struct ct_data *const data = &job->data;
	const size_t size = model->encoding.width + 1;
	struct m5_builder builder = {
		.data = data,
		.grown = grown,
		.smoothing = job->settings[SMOOTHING],
		.model = model,
		.choices = calloc(grown->node_count, sizeof(*builder.choices)),
		.last_tested = calloc(data->input_count + 1, sizeof(*builder.last_tested)),
		.candidates = calloc(size, sizeof(*builder.candidates)),
	};
	uint32_t *const rows = ct_rows_in_order(data->rows);
	double *const blends = calloc((CT_DEPTH_MAX + 1) * size, sizeof(*blends));
	int err = -ENOMEM;

	model->equations = calloc(grown->node_count, sizeof(*model->equations));
	if (builder.choices && builder.last_tested && builder.candidates && rows && blends &&
	    model->equations)
		err = prune(&builder, 0, rows, data->rows);
	for (size_t i = 0; !err && i < grown->level_count; i++)
		err = ct_tree_add_level(&model->tree, grown->levels[i]);
	if (!err)
		err = ct_tree_add_node(&model->tree, grown->nodes);
	if (!err)
		err = smooth(&builder, 0, 0, blends, 1);

	for (size_t i = 0; builder.choices && i < grown->node_count; i++)
		free(builder.choices[i].equation.weights);
	free(builder.choices);
	free(builder.last_tested);
	free(builder.candidates);
	free(rows);
	free(blends);
	return err;
}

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
	int err = ct_encoded_fit(&job->data, WIDTH_MAX, sizeof(struct model_tree), state, error);

	if (!err)
		err = ct_forest_fit(job, 1, plant, &grown, error);
	if (!err && build(job, ((struct ct_forest *)grown)->trees, *state))
		err = ct_no_memory(error);
	ct_forest_free(grown);
	return err;
}

static void predict(const void *state, const struct ct_data *data, double *predicted)
{
	const struct model_tree *const model = state;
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
	const struct model_tree *const model = state;
	json_t *leaves = json_array();

	for (size_t i = 0; i < model->tree.node_count; i++)
		if (!model->tree.nodes[i].left)
			leaves = ct_json_append(leaves, ct_equation_save(&model->equations[i]));
	return json_pack("{sososo}", "terms", ct_encoding_save(&model->encoding), "tree",
			 ct_tree_save(&model->tree), "leaves", leaves);
}

static int load(json_t *json, const struct ct_table *columns, void **state)
{
	int err = ct_encoded_load(json, columns, sizeof(struct model_tree), state);
	struct model_tree *const model = *state;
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
	const struct model_tree *const model = state;

	return ct_equation_explain(&model->equations[leaf], &model->encoding, columns, json);
}

static int explain(const void *state, const struct ct_table *columns, json_t *explanation)
{
	const struct model_tree *const model = state;

	return ct_tree_explain(&model->tree, columns, explain_leaf, model, explanation);
}

static void release(void *state)
{
	struct model_tree *const model = state;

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
