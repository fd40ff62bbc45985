/* The search for a node's least-squares split on one input. */
#pragma once

#include "models/tree.h"
#include "models/tree_rows.h"

/* A count of rows, and the sum of their targets less the node's mean. */
struct ct_tally {
	uint32_t rows;
	double sum;
};

/* The rows of one level. */
struct ct_group {
	struct ct_tally tally;
	uint32_t level;
};

struct ct_search {
	const struct ct_sample *sample;
	struct ct_span span;
	uint32_t min_leaf;
	double mean;
	double margin; /* Gains closer than this are equal, and the first one stays. */
};

/* Sets the mean and margin. The margin is 0 if all targets are equal. */
void ct_split_describe(struct ct_search *search);

/* Comes before the two below, and takes the span's scratch. */
void ct_split_prepare(const struct ct_search *search);

/* The most that a split on the input lowers the squared error. groups is scratch, with room for the
 * input's levels. */
double ct_split_gain(const struct ct_search *search, uint32_t input, struct ct_group *groups);

/* Gives node, which has its input and left child, the test that has this gain. Sets the sample's
 * sides, and counts the left ones. Returns 0 or -ENOMEM. */
int ct_split_apply(const struct ct_search *search, double gain, struct ct_group *groups,
		   struct ct_tree *tree, struct ct_node *node, uint32_t *left);
