/* Gradient boosting of least-squares trees (Friedman 2001), on histograms (Ke et al. 2017). */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "models/error.h"
#include "models/forest.h"
#include "models/histogram.h"
#include "models/parallel.h"
#include "models/stats.h"
#include "models/tree.h"

/* Residuals are fixed-point numbers, with fewer bits the more rows there are. At this limit they
 * still resolve a thousandth of the target's standard deviation. */
#define ROWS_MAX 30000000
#define DEPTH_MAX 16
#define SHARD_ROWS_MIN 8192 /* Fewer do not pay for a thread. */
#define FRACTION_BITS_MAX 30

enum {
	TREES,
	DEPTH,
	RATE,
	MIN_LEAF
};

struct row_range {
	uint32_t first, end;
};

/* One thread's share of the rows, and of the inputs when it comes to finding cuts. */
struct shard {
	struct row_range rows, inputs;
	struct row_range *spans; /* By node: where its rows of this shard are in the order. */
	ct_packed *histogram;    /* Of its rows in the node that was counted last. */
	struct ct_cut cuts[2];   /* The best on its inputs, for each leaf. */
};

/* A node that may yet be split. */
struct open_leaf {
	uint32_t node;
	ct_packed total;
	ct_packed *histogram;
	struct ct_cut cut;
};

struct booster {
	double base; /* The prediction before any tree. */
	double rate; /* At most 1. */
	unsigned depth;
	struct ct_bins bins;
	struct ct_cut_rules rules;
	double unit;          /* What a residual of 1 is in the target. */
	ct_packed *residuals; /* By row. */
	uint32_t *order, *spare;
	ct_packed *histograms; /* A stack, with one for each depth. */
	size_t histogram_size;
	struct ct_pool *pool;
	struct shard *shards;
	size_t shard_count;
	struct ct_tree *tree;
};

/* What the pool needs to split a node. The rows of the first leaf are counted. The second one, its
 * larger sibling, takes over the parent's histogram and subtracts them. */
struct split_step {
	const struct booster *booster;
	uint32_t parent;
	struct ct_sides sides;
	struct open_leaf leaves[2];
	size_t leaf_count; /* 1 for the root, and 0 for children that must be leaves. */
};

static void count_rows(const struct booster *booster, const struct shard *shard, uint32_t node)
{
	const struct row_range span = shard->spans[node];

	ct_histogram_fill(shard->histogram, &booster->bins, booster->residuals,
			  &booster->order[span.first], span.end - span.first);
}

static void start_tree(void *context, size_t index)
{
	const struct booster *const booster = context;
	const struct shard *const shard = &booster->shards[index];
	const struct row_range rows = shard->rows;

	for (uint32_t row = rows.first; row < rows.end; row++)
		booster->order[row] = row;
	shard->spans[0] = rows;
	count_rows(booster, shard, 0);
}

/* Without a branch, and stable, so that each node's rows are read in the order of memory. */
static void divide_rows(void *context, size_t index)
{
	const struct split_step *const step = context;
	const struct booster *const booster = step->booster;
	const struct shard *const shard = &booster->shards[index];
	const struct ct_node *const split = &booster->tree->nodes[step->parent];
	const uint8_t *const codes = &booster->bins.by_input[split->input * booster->bins.rows];
	const struct row_range span = shard->spans[step->parent];
	uint32_t *const order = booster->order, *const right = &booster->spare[shard->rows.first];
	size_t middle = span.first;

	for (size_t i = span.first; i < span.end; i++) {
		const uint32_t row = order[i];

		order[middle] = right[i - middle] = row;
		middle += step->sides.goes_left[codes[row]];
	}
	memcpy(&order[middle], right, (span.end - middle) * sizeof(*order));
	shard->spans[split->left] = (struct row_range){ span.first, (uint32_t)middle };
	shard->spans[split->left + 1] = (struct row_range){ (uint32_t)middle, span.end };
	if (step->leaf_count)
		count_rows(booster, shard, step->leaves[0].node);
}

static void merge_histograms(const struct split_step *step, struct row_range inputs)
{
	const struct booster *const booster = step->booster;
	const size_t first = inputs.first * booster->bins.width;
	const size_t end = inputs.end * booster->bins.width;
	ct_packed *const counted = step->leaves[0].histogram;
	ct_packed *const rest = step->leaves[1].histogram;

	memcpy(&counted[first], &booster->shards[0].histogram[first],
	       (end - first) * sizeof(*counted));
	for (size_t shard = 1; shard < booster->shard_count; shard++)
		for (size_t i = first; i < end; i++)
			counted[i] += booster->shards[shard].histogram[i];
	for (size_t i = first; rest && i < end; i++)
		rest[i] -= counted[i];
}

static void search_inputs(void *context, size_t index)
{
	const struct split_step *const step = context;
	const struct ct_cut_rules *const rules = &step->booster->rules;
	struct shard *const shard = &step->booster->shards[index];

	merge_histograms(step, shard->inputs);
	for (size_t i = 0; i < step->leaf_count; i++) {
		const struct open_leaf *const leaf = &step->leaves[i];
		struct ct_cut best = { 0 };

		if (ct_packed_rows(leaf->total, rules->count_bits) >= 2 * rules->min_leaf)
			for (uint32_t input = shard->inputs.first; input < shard->inputs.end;
			     input++)
				ct_histogram_improve(leaf->histogram, rules, leaf->total, input,
						     &best);
		shard->cuts[i] = best;
	}
}

static void find_cuts(struct split_step *step)
{
	const struct booster *const booster = step->booster;

	ct_pool_run(booster->pool, booster->shard_count, search_inputs, step);
	for (size_t shard = 0; shard < booster->shard_count; shard++)
		for (size_t i = 0; i < step->leaf_count; i++)
			if (booster->shards[shard].cuts[i].gain > step->leaves[i].cut.gain)
				step->leaves[i].cut = booster->shards[shard].cuts[i];
}

/* Its value is a whole number of units, rounded towards 0 so that the squared error never rises. */
static int add_node(const struct booster *booster, ct_packed total)
{
	const int64_t rows = ct_packed_rows(total, booster->rules.count_bits);
	const double mean = (double)ct_packed_sum(total, booster->rules.count_bits) / (double)rows;
	const struct ct_node node = { .value = trunc(booster->rate * mean) * booster->unit,
				      .rows = (uint32_t)rows };

	return ct_tree_add_node(booster->tree, &node);
}

/* The smaller child goes first, and leaves alone the stack below its own histogram. */
static int grow(const struct booster *booster, const struct open_leaf *leaf, unsigned depth)
{
	struct ct_tree *const tree = booster->tree;
	struct split_step step = { .booster = booster, .parent = leaf->node };
	const uint32_t left = (uint32_t)tree->node_count;
	ct_packed totals[2];
	bool minor;

	if (!leaf->cut.gain)
		return 0;
	tree->nodes[leaf->node].left = left;
	if (ct_histogram_apply(leaf->histogram, &booster->rules, &leaf->cut, tree,
			       &tree->nodes[leaf->node], &step.sides))
		return -ENOMEM;
	totals[0] = step.sides.left;
	totals[1] = leaf->total - step.sides.left;
	if (add_node(booster, totals[0]) || add_node(booster, totals[1]))
		return -ENOMEM;

	minor = tree->nodes[left + 1].rows < tree->nodes[left].rows;
	step.leaves[0] =
		(struct open_leaf){ .node = left + minor,
				    .total = totals[minor],
				    .histogram = leaf->histogram + booster->histogram_size };
	step.leaves[1] = (struct open_leaf){ .node = left + !minor,
					     .total = totals[!minor],
					     .histogram = leaf->histogram };
	step.leaf_count = depth + 1 < booster->depth ? 2 : 0;
	ct_pool_run(booster->pool, booster->shard_count, divide_rows, &step);
	if (!step.leaf_count)
		return 0;
	find_cuts(&step);
	if (grow(booster, &step.leaves[0], depth + 1))
		return -ENOMEM;
	return grow(booster, &step.leaves[1], depth + 1);
}

/* So many units, and no rows. */
static ct_packed pack(const struct booster *booster, double value)
{
	return llrint(value / booster->unit) * (INT64_C(1) << booster->rules.count_bits);
}

static void subtract_tree(void *context, size_t index)
{
	const struct booster *const booster = context;

	for (size_t node = 0; node < booster->tree->node_count; node++) {
		const struct row_range span = booster->shards[index].spans[node];
		const ct_packed value = pack(booster, booster->tree->nodes[node].value);

		if (booster->tree->nodes[node].left)
			continue;
		for (size_t i = span.first; i < span.end; i++)
			booster->residuals[booster->order[i]] -= value;
	}
}

static int grow_tree(struct booster *booster, struct ct_tree *tree)
{
	struct split_step step = { .booster = booster, .leaf_count = 1 };
	struct open_leaf *const root = &step.leaves[0];

	booster->tree = tree;
	ct_pool_run(booster->pool, booster->shard_count, start_tree, booster);
	root->histogram = booster->histograms;
	for (size_t shard = 0; shard < booster->shard_count; shard++)
		for (size_t bin = 0; bin < booster->bins.width; bin++)
			root->total += booster->shards[shard].histogram[bin];
	find_cuts(&step);
	if (add_node(booster, root->total) || grow(booster, root, 0))
		return -ENOMEM;
	ct_pool_run(booster->pool, booster->shard_count, subtract_tree, booster);
	return 0;
}

/* No tree raises the squared error, so no sum of residuals ever exceeds the rows times the first
 * root mean square. The unit is a power of two that lets such a sum fit beside its count. */
static void start_residuals(struct booster *booster, const struct ct_data *data)
{
	const double base = booster->base;
	const int count_bits = ilogb((double)data->rows) + 1;
	double squares = 0;
	int magnitude;

	for (size_t row = 0; row < data->rows; row++)
		squares += (data->target[row] - base) * (data->target[row] - base);
	frexp(sqrt(squares / (double)data->rows), &magnitude);
	booster->unit = ldexp(1, magnitude - (int)fmin(62 - 2 * count_bits, FRACTION_BITS_MAX));
	booster->rules.bins = &booster->bins;
	booster->rules.count_bits = (unsigned)count_bits;
	for (size_t row = 0; row < data->rows; row++)
		booster->residuals[row] = pack(booster, data->target[row] - base) + 1;
}

static struct row_range share(size_t count, size_t index, size_t shares)
{
	return (struct row_range){ (uint32_t)(count * index / shares),
				   (uint32_t)(count * (index + 1) / shares) };
}

static int prepare(struct booster *booster, const struct ct_data *data)
{
	const size_t depth = booster->depth, count = booster->shard_count;

	if (ct_bins_fill(&booster->bins, data, (unsigned)count))
		return -ENOMEM;
	booster->histogram_size = booster->bins.inputs * booster->bins.width;
	booster->histograms = calloc((depth + 1) * booster->histogram_size, sizeof(ct_packed));
	booster->residuals = calloc(data->rows, sizeof(*booster->residuals));
	booster->order = calloc(data->rows, sizeof(*booster->order));
	booster->spare = calloc(data->rows, sizeof(*booster->spare));
	booster->shards = calloc(count, sizeof(*booster->shards));
	if (!booster->histograms || !booster->residuals || !booster->order || !booster->spare ||
	    !booster->shards)
		return -ENOMEM;
	for (size_t i = 0; i < count; i++) {
		struct shard *const shard = &booster->shards[i];

		shard->rows = share(data->rows, i, count);
		shard->inputs = share(data->input_count, i, count);
		shard->spans = calloc((size_t)2 << depth, sizeof(*shard->spans));
		shard->histogram = calloc(booster->histogram_size, sizeof(*shard->histogram));
		if (!shard->spans || !shard->histogram)
			return -ENOMEM;
	}
	start_residuals(booster, data);
	booster->pool = ct_pool_new((unsigned)count);
	return booster->pool ? 0 : -ENOMEM;
}

static void release(struct booster *booster)
{
	ct_pool_free(booster->pool);
	for (size_t i = 0; booster->shards && i < booster->shard_count; i++) {
		free(booster->shards[i].spans);
		free(booster->shards[i].histogram);
	}
	free(booster->shards);
	free(booster->spare);
	free(booster->order);
	free(booster->residuals);
	free(booster->histograms);
	ct_bins_release(&booster->bins);
}

/* The forest is a sum. Its first tree is one leaf, which holds the mean. */
static int fit(const struct ct_job *job, void **state, struct ct_error *error)
{
	const struct ct_data *const data = &job->data;
	const size_t trees = data->input_count ? (size_t)job->settings[TREES] : 0;
	const size_t most = data->rows / SHARD_ROWS_MIN;
	const size_t threads = job->threads < most ? job->threads : most;
	struct booster booster = { .base = ct_mean(data->target, data->rows),
				   .rate = job->settings[RATE],
				   .depth = (unsigned)job->settings[DEPTH],
				   .rules.min_leaf = (unsigned)job->settings[MIN_LEAF],
				   .shard_count = threads ? threads : 1 };
	const struct ct_node mean = { .value = booster.base, .rows = (uint32_t)data->rows };
	struct ct_forest *forest;
	int err;

	if (data->rows > ROWS_MAX)
		return ct_fail(error, -E2BIG, "boost takes at most %d rows; train on a sample",
			       ROWS_MAX);
	*state = forest = ct_forest_new(1 + trees);
	if (!forest)
		return ct_no_memory(error);
	err = ct_tree_add_node(&forest->trees[0], &mean);
	if (!err && trees)
		err = prepare(&booster, data);
	for (size_t i = 1; !err && i <= trees; i++)
		err = grow_tree(&booster, &forest->trees[i]);
	release(&booster);
	return err ? ct_no_memory(error) : 0;
}

const struct ct_learner ct_boost = {
	.name = "boost",
	.settings = {
		[TREES] = { "trees", .fallback = 200, .min = 1, .max = 10000 },
		[DEPTH] = { "depth", .fallback = 4, .min = 1, .max = DEPTH_MAX },
		[RATE] = { "rate", .fallback = 0.08, .min = 0.0001, .max = 1, .fractional = true },
		[MIN_LEAF] = CT_SETTING_MIN_LEAF(3),
	},
	.fit = fit,
	.predict = ct_forest_sum,
	CT_FOREST_STATE,
};
