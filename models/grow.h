/* Growing trees. Each input is sorted once for all trees, and a split keeps both halves in order,
 * so one level of a tree costs time in proportion to rows times inputs. */
#pragma once

#include "models/sort.h"
#include "models/tree.h"

struct ct_growth {
	double depth;     /* The most splits above a leaf, up to CT_DEPTH_MAX. */
	double min_leaf;  /* The fewest rows in a leaf; at least 1. */
	double min_split; /* The fewest rows in a node that is split. */
	/* The share of the inputs that each node draws by the seed; 0: all. It tries the others
	 * only if those give no split. */
	double columns;
	uint64_t seed;
	unsigned threads; /* 0: one. The tree does not depend on it. */
};

/* Fills an empty tree from a sample of at least one row, in which rows may repeat. */
int ct_tree_grow(const struct ct_sorted *sorted, const uint32_t *rows, size_t count,
		 const struct ct_growth *growth, struct ct_tree *tree);

/* Grows a tree on the first two thirds of a sample in random order, and removes each split that
 * does not lower the squared error on the last third. Both parts then set the nodes' means. */
int ct_tree_grow_pruned(const struct ct_sorted *sorted, const uint32_t *sample, size_t count,
			const struct ct_growth *growth, struct ct_tree *tree);
