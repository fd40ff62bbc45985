/* Sums of residuals by input and bin, and the least-squares cut that they show. */
#pragma once

#include "models/learner.h"
#include "models/tree.h"

/* Inputs reduced to a byte a cell, for learners that split on histograms. */
#define CT_BINS 256
#define CT_BIN_MISSING 0
/* Of a nominal input with more levels than bins: all the rarest ones. */
#define CT_BIN_RARE (CT_BINS - 1)

/* What the bins of one input stand for. */
struct ct_scale {
	unsigned bins; /* CT_BIN_MISSING included. */
	bool nominal;
	union {
		double ends[CT_BINS];     /* A number is in the first bin that ends above it. */
		uint32_t levels[CT_BINS]; /* They ascend. CT_BIN_RARE has none. */
	};
};

struct ct_bins {
	size_t rows, inputs;
	size_t width; /* The most bins of any input. */
	struct ct_scale *scales;
	uint8_t *by_input; /* [input * rows + row] */
	uint8_t *by_row;   /* [row * inputs + input] */
};

/* Returns 0 or -ENOMEM. *bins must be released even then. */
int ct_bins_fill(struct ct_bins *bins, const struct ct_data *data, unsigned threads);
void ct_bins_release(struct ct_bins *bins);

/* Some rows: their count in the low bits, and above it the sum of their residuals, which are whole
 * numbers. One addition updates both, and a total does not depend on the order of its terms, so
 * threads may share out the rows in any way. A histogram is [input * bins->width + bin] of them. */
typedef int64_t ct_packed;

static inline int64_t ct_packed_rows(ct_packed packed, unsigned count_bits)
{
	return packed & ((INT64_C(1) << count_bits) - 1);
}

static inline int64_t ct_packed_sum(ct_packed packed, unsigned count_bits)
{
	return packed >> count_bits;
}

/* Overwrites the histogram with that of these rows. */
void ct_histogram_fill(ct_packed *histogram, const struct ct_bins *bins, const ct_packed *residuals,
		       const uint32_t *rows, size_t count);

struct ct_cut_rules {
	const struct ct_bins *bins;
	unsigned count_bits;
	int64_t min_leaf;
};

/* An input's occupied bins are ranked by value, or if it is nominal by mean residual. */
struct ct_cut {
	double gain; /* In proportion to the fall in squared error; 0 until a cut is found. */
	uint32_t input;
	unsigned rank; /* How many are on the low side. */
	bool missing_low;
};

/* Replaces *best if the input gives a better cut of the node, whose rows add up to total. */
void ct_histogram_improve(const ct_packed *histogram, const struct ct_cut_rules *rules,
			  ct_packed total, uint32_t input, struct ct_cut *best);

/* Where a cut sends the rows. */
struct ct_sides {
	bool goes_left[CT_BINS];
	ct_packed left;
};

/* Writes the cut as the test of split, a node of the tree. Returns 0 or -ENOMEM. */
int ct_histogram_apply(const ct_packed *histogram, const struct ct_cut_rules *rules,
		       const struct ct_cut *cut, struct ct_tree *tree, struct ct_node *split,
		       struct ct_sides *sides);
