/* A large tree grows in two steps. In its trunk, threads share the inputs of one node. Below that,
 * each takes whole branches, which are grafted on in a fixed order. */
#include "models/grow.h"

#include <errno.h>
#include <stdlib.h>

#include "models/parallel.h"
#include "models/random.h"
#include "models/split.h"

/* The trunk is the nodes with more than this many rows, and more than this part of all. */
#define TRUNK_ROWS 4096
#define TRUNK_PART 16

/* A node that is yet to be grown. */
struct pending_node {
	uint32_t index;
	struct ct_span span;
	unsigned depth;
};

struct branch {
	struct pending_node pending; /* In the trunk. */
	struct ct_tree tree;         /* Its nodes lie in the whole tree's spare room. */
};

struct trunk {
	const struct ct_sample *sample;
	const struct ct_growth *growth;
	size_t branch_rows; /* The most in a branch. */
	struct branch *branches;
	size_t branch_count;
};

/* An input, and what its search needs and finds. */
struct split_candidate {
	uint32_t input;
	struct ct_group *groups;
	double gain;
};

/* Grows the trunk or one branch. */
struct grower {
	const struct ct_sample *sample;
	const struct ct_growth *growth;
	struct ct_tree *tree;
	struct trunk *trunk; /* NULL in a branch. */
	unsigned threads;
	struct ct_random random;
	struct split_candidate *candidates;
	size_t drawn;
};

struct split_search {
	const struct ct_search *search;
	struct split_candidate *candidates;
};

static int rate(void *context, size_t index)
{
	const struct split_search *const splits = context;
	struct split_candidate *const candidate = &splits->candidates[index];

	candidate->gain = ct_split_gain(splits->search, candidate->input, candidate->groups);
	return 0;
}

/* NULL if none gives a split. */
static const struct split_candidate *best_of(struct split_search splits, size_t count,
					     unsigned threads)
{
	const struct split_candidate *best = NULL;
	double bar = splits.search->margin;

	if (threads > 1)
		ct_parallel(count, threads, rate, &splits);
	else
		for (size_t i = 0; i < count; i++)
			rate(&splits, i);
	for (size_t i = 0; i < count; i++) {
		if (splits.candidates[i].gain > bar) {
			best = &splits.candidates[i];
			bar = best->gain + splits.search->margin;
		}
	}
	return best;
}

static const struct split_candidate *choose(struct grower *grower, const struct ct_search *search)
{
	const size_t all = grower->sample->data->input_count, drawn = grower->drawn;
	struct split_candidate *const candidates = grower->candidates;
	const struct split_candidate *best;

	for (size_t i = 0; drawn < all && i < drawn; i++) {
		const size_t pick = i + ct_random_below(&grower->random, all - i);
		const struct split_candidate picked = candidates[pick];

		candidates[pick] = candidates[i];
		candidates[i] = picked;
	}
	ct_split_prepare(search);
	best = best_of((struct split_search){ search, candidates }, drawn, grower->threads);
	return best ? best
		    : best_of((struct split_search){ search, &candidates[drawn] }, all - drawn,
			      grower->threads);
}

static bool may_split(const struct ct_growth *growth, struct pending_node pending)
{
	return pending.depth < growth->depth && pending.span.count >= growth->min_split &&
	       pending.span.count >= 2 * growth->min_leaf;
}

static int add_branch(struct trunk *trunk, struct pending_node pending)
{
	struct branch *const branches =
		reallocarray(trunk->branches, trunk->branch_count + 1, sizeof(*branches));

	if (!branches)
		return -ENOMEM;
	trunk->branches = branches;
	branches[trunk->branch_count++] = (struct branch){ .pending = pending };
	return 0;
}

static int grow_node(struct grower *grower, struct pending_node pending)
{
	const struct ct_growth *const growth = grower->growth;
	struct ct_search search = { .sample = grower->sample,
				    .span = pending.span,
				    .min_leaf = (uint32_t)ceil(growth->min_leaf) };
	struct ct_tree *const tree = grower->tree;
	struct ct_node *const node = &tree->nodes[pending.index];
	const struct split_candidate *best;
	struct pending_node left, right;
	uint32_t rows;

	if (grower->trunk && pending.span.count <= grower->trunk->branch_rows)
		return add_branch(grower->trunk, pending);
	ct_split_describe(&search);
	*node = (struct ct_node){ .value = search.mean, .rows = pending.span.count };
	best = may_split(growth, pending) && search.margin > 0 ? choose(grower, &search) : NULL;
	if (!best)
		return 0;

	node->input = best->input;
	node->left = (uint32_t)tree->node_count;
	if (ct_split_apply(&search, best->gain, best->groups, tree, node, &rows))
		return -ENOMEM;
	left = (struct pending_node){ node->left, { pending.span.first, rows }, pending.depth + 1 };
	right = (struct pending_node){ node->left + 1,
				       { pending.span.first + rows, pending.span.count - rows },
				       pending.depth + 1 };
	ct_sample_partition(grower->sample, pending.span, rows);
	if (may_split(growth, left) || may_split(growth, right))
		ct_sample_partition_lists(grower->sample, pending.span, grower->threads);
	tree->node_count += 2;
	return grow_node(grower, left) ? -ENOMEM : grow_node(grower, right);
}

static size_t all_levels(const struct ct_data *data)
{
	size_t levels = 0;

	for (size_t i = 0; i < data->input_count; i++)
		levels += data->inputs[i].levels;
	return levels;
}

/* Fills the grower's empty tree, which has room for every node. */
static int grow_root(struct grower grower, struct ct_span span, unsigned depth)
{
	const struct ct_data *const data = grower.sample->data;
	const double share = grower.growth->columns ? grower.growth->columns : 1;
	struct ct_group *const groups = calloc(all_levels(data) + 1, sizeof(*groups));
	int err = -ENOMEM;

	grower.random = ct_random_stream(grower.growth->seed, (uint64_t)depth << 32 | span.first);
	grower.drawn = (size_t)ceil(share * (double)data->input_count);
	grower.candidates = calloc(data->input_count + 1, sizeof(*grower.candidates));
	if (groups && grower.candidates) {
		grower.tree->node_count = 1;
		for (size_t i = 0, used = 0; i < data->input_count;
		     used += data->inputs[i++].levels)
			grower.candidates[i] = (struct split_candidate){ .input = (uint32_t)i,
									 .groups = &groups[used] };
		err = grow_node(&grower, (struct pending_node){ 0, span, depth });
	}
	free(grower.candidates);
	free(groups);
	return err;
}

/* The tree stays on this thread's stack while it grows, off the cache lines of its neighbours. */
static int grow_branch(void *context, size_t index)
{
	const struct trunk *const trunk = context;
	struct branch *const branch = &trunk->branches[index];
	struct ct_tree tree = branch->tree;
	const struct grower grower = {
		.sample = trunk->sample, .growth = trunk->growth, .tree = &tree, .threads = 1
	};
	const int err = grow_root(grower, branch->pending.span, branch->pending.depth);

	branch->tree = tree;
	return err;
}

/* The branch's root takes the place of its pending node, and its other nodes move down to the
 * tree's end. */
static int graft(struct ct_tree *tree, const struct branch *branch)
{
	const uint32_t node_shift = (uint32_t)tree->node_count - 1;
	const uint32_t level_shift = (uint32_t)tree->level_count;

	for (size_t i = 0; i < branch->tree.node_count; i++) {
		struct ct_node *const node =
			&tree->nodes[i ? tree->node_count++ : branch->pending.index];

		*node = branch->tree.nodes[i];
		node->left += node->left ? node_shift : 0;
		if (node->level_count)
			node->first_level += level_shift;
	}
	for (size_t i = 0; i < branch->tree.level_count; i++)
		if (ct_tree_add_level(tree, branch->tree.levels[i]))
			return -ENOMEM;
	return 0;
}

static size_t most_leaves(const struct ct_growth *growth, size_t rows, unsigned depth)
{
	return (size_t)fmax(
		1, fmin((double)rows / growth->min_leaf, exp2(ceil(growth->depth) - depth)));
}

static int compare_sizes(const void *left, const void *right)
{
	const struct ct_span a = ((const struct branch *)left)->pending.span;
	const struct ct_span b = ((const struct branch *)right)->pending.span;

	if (a.count != b.count)
		return a.count > b.count ? -1 : 1;
	return (a.first > b.first) - (a.first < b.first);
}

/* The largest go first, so that the threads end together. */
static int grow_branches(struct trunk *trunk, struct ct_tree *tree)
{
	struct ct_node *room = &tree->nodes[tree->node_count];
	int err;

	qsort(trunk->branches, trunk->branch_count, sizeof(*trunk->branches), compare_sizes);
	for (size_t i = 0; i < trunk->branch_count; i++) {
		const struct pending_node pending = trunk->branches[i].pending;

		trunk->branches[i].tree.nodes = room;
		room += 2 * most_leaves(trunk->growth, pending.span.count, pending.depth) - 1;
	}
	err = ct_parallel(trunk->branch_count, trunk->sample->threads, grow_branch, trunk);
	for (size_t i = 0; i < trunk->branch_count; i++) {
		if (!err)
			err = graft(tree, &trunk->branches[i]);
		free(trunk->branches[i].tree.levels);
	}
	return err;
}

int ct_tree_grow(const struct ct_sorted *sorted, const uint32_t *rows, size_t count,
		 const struct ct_growth *growth, struct ct_tree *tree)
{
	const bool large = count > TRUNK_ROWS;
	struct ct_sample sample;
	struct trunk trunk = { .sample = &sample,
			       .growth = growth,
			       .branch_rows =
				       (size_t)fmax(TRUNK_ROWS, (double)count / TRUNK_PART) };
	const struct grower grower = { .sample = &sample,
				       .growth = growth,
				       .tree = tree,
				       .trunk = large ? &trunk : NULL,
				       .threads = large && growth->threads ? growth->threads : 1 };
	int err = ct_sample_init(&sample, sorted, rows, count, grower.threads);

	/* Under two nodes for each leaf, and at most one more for a branch's own root. */
	if (!err)
		err = ct_tree_reserve(tree, (large ? 3 : 2) * most_leaves(growth, count, 0));
	if (!err)
		err = grow_root(grower, (struct ct_span){ 0, (uint32_t)count }, 0);
	if (!err && trunk.branch_count)
		err = grow_branches(&trunk, tree);
	ct_sample_release(&sample);
	free(trunk.branches);
	return err ? err : ct_tree_reserve(tree, tree->node_count);
}

/* Reduced-error pruning (Quinlan 1987). */

/* The held-out rows that reach a node, and their residuals from its value. */
struct held {
	uint32_t rows;
	double sum, squares;
};

static void hold_row(const struct ct_tree *tree, const struct ct_data *data, uint32_t row,
		     struct held *held)
{
	for (uint32_t at = 0;; at = ct_tree_step(tree, &tree->nodes[at], data, row)) {
		const double residual = data->target[row] - tree->nodes[at].value;

		held[at].rows++;
		held[at].sum += residual;
		held[at].squares += residual * residual;
		if (!tree->nodes[at].left)
			return;
	}
}

/* Children come after their parent, so going backwards settles each subtree before its root. */
static void prune(struct ct_tree *tree, struct held *held)
{
	for (size_t i = tree->node_count; i--;) {
		struct ct_node *const node = &tree->nodes[i];
		const double as_split =
			node->left ? held[node->left].squares + held[node->left + 1].squares
				   : INFINITY;

		if (as_split < held[i].squares)
			held[i].squares = as_split;
		else
			node->left = 0;
		node->rows += held[i].rows;
		node->value += held[i].sum / node->rows;
	}
}

/* Moves the nodes that can still be reached into an empty tree, breadth first. */
static int compact(struct ct_tree *from, struct ct_tree *to)
{
	int err = ct_tree_add_node(to, &from->nodes[0]);

	for (size_t i = 0; !err && i < to->node_count; i++) {
		const uint32_t left = to->nodes[i].left;

		if (!left)
			continue;
		to->nodes[i].left = (uint32_t)to->node_count;
		for (uint32_t child = left; !err && child < left + 2; child++)
			err = ct_tree_add_node(to, &from->nodes[child]);
	}
	to->levels = from->levels;
	to->level_count = from->level_count;
	from->levels = NULL;
	return err;
}

int ct_tree_grow_pruned(const struct ct_sorted *sorted, const uint32_t *sample, size_t count,
			const struct ct_growth *growth, struct ct_tree *tree)
{
	const size_t growing = count - count / 3;
	struct ct_tree full = { 0 };
	struct held *held = NULL;
	int err = ct_tree_grow(sorted, sample, growing, growth, &full);

	if (err)
		goto out;
	held = calloc(full.node_count, sizeof(*held));
	if (!held) {
		err = -ENOMEM;
		goto out;
	}
	for (size_t i = growing; i < count; i++)
		hold_row(&full, sorted->data, sample[i], held);
	prune(&full, held);
	err = compact(&full, tree);
out:
	free(held);
	ct_tree_release(&full);
	return err;
}
