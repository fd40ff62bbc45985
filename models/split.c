/* Centred targets sum to 0, so if one side has l rows and sum s, the other has r rows and sum -s.
 * Giving each its own mean lowers the squared error by s^2/l + s^2/r: s^2 times a factor that is
 * the same for every input. Each input is scanned for its best gain alone, without a branch, and
 * only the winner again for the place. */
#include "models/split.h"

#include <errno.h>
#include <stdlib.h>

#include "models/stats.h"

/* As a share of a node's squared error: far above rounding, and far below any real gain. */
#define TIE_MARGIN 1e-10

/* One input's entries in a node. */
struct node_column {
	const uint32_t *list;
	uint32_t present; /* The rest are missing. */
	struct ct_tally missing;
};

/* The mean is summed from the first target, so that equal targets have exactly no error. */
void ct_split_describe(struct ct_search *search)
{
	const double *const targets = &search->sample->targets[search->span.first];
	const uint32_t count = search->span.count;
	double sum = 0, squares = 0, mean;

	for (uint32_t i = 0; i < count; i++)
		sum += targets[i] - targets[0];
	mean = targets[0] + sum / count;
	for (uint32_t i = 0; i < count; i++)
		squares += (targets[i] - mean) * (targets[i] - mean);
	search->mean = mean;
	search->margin = TIE_MARGIN * squares;
}

/* By the rows on the low side, and 0 where a side would be too small. */
static double *factors_of(const struct ct_search *search)
{
	return &search->sample->scratch[search->span.first];
}

void ct_split_prepare(const struct ct_search *search)
{
	double *const factors = factors_of(search);
	const uint32_t count = search->span.count;

	factors[0] = 0;
	for (uint32_t low = 1; low <= count / 2; low++)
		factors[low] = factors[count - low] =
			low < search->min_leaf ? 0 : count / ((double)low * (count - low));
}

static void tally_entry(const struct ct_search *search, uint32_t entry, struct ct_tally *tally)
{
	tally->rows++;
	tally->sum += search->sample->targets[entry / 2] - search->mean;
}

static struct ct_tally tally_sum(struct ct_tally a, struct ct_tally b)
{
	return (struct ct_tally){ a.rows + b.rows, a.sum + b.sum };
}

static double gain_of(const struct ct_search *search, struct ct_tally low)
{
	return low.sum * low.sum * factors_of(search)[low.rows];
}

static double larger(double a, double b)
{
	return a > b ? a : b;
}

static inline struct node_column column_of(const struct ct_search *search, uint32_t input)
{
	const struct ct_sample *const sample = search->sample;
	struct node_column column = { .list = ct_sample_list(sample, input, search->span),
				      .present = search->span.count };

	while (sample->has_missing[input] && column.present &&
	       isnan(ct_sample_cell(sample, input, column.list[column.present - 1])))
		tally_entry(search, column.list[--column.present], &column.missing);
	return column;
}

/* The best cut between two different cells, with these rows on the low side from the start. */
static inline double scan(const struct ct_search *search, const struct node_column *column,
			  struct ct_tally low)
{
	static const double allowed[] = { 0, 1 };
	const double *const targets = search->sample->targets;
	const double *const factors = &factors_of(search)[low.rows];
	const uint32_t *const list = column->list;
	double best = 0, sum = low.sum;

	for (size_t i = 1; i < column->present; i++) {
		sum += targets[list[i - 1] / 2] - search->mean;
		best = larger(best, sum * sum * factors[i] * allowed[list[i] & 1]);
	}
	return best;
}

static int compare_levels(const void *left, const void *right)
{
	const struct ct_group *const a = left, *const b = right;

	return (a->level > b->level) - (a->level < b->level);
}

static int compare_means(const void *left, const void *right)
{
	const struct ct_group *const a = left, *const b = right;
	const double difference = a->tally.sum / a->tally.rows - b->tally.sum / b->tally.rows;

	if (difference != 0)
		return difference < 0 ? -1 : 1;
	return compare_levels(left, right);
}

/* The best of all subsets of levels is a cut in their order by mean (Fisher 1958). */
static size_t rank_levels(const struct ct_search *search, uint32_t input,
			  const struct node_column *column, struct ct_group *groups)
{
	size_t found = 0;

	for (size_t i = 0; i < column->present; i++) {
		const uint32_t entry = column->list[i];

		if (!i || entry & 1)
			groups[found++] = (struct ct_group){
				.level = (uint32_t)ct_sample_cell(search->sample, input, entry)
			};
		tally_entry(search, entry, &groups[found - 1].tally);
	}
	qsort(groups, found, sizeof(*groups), compare_means);
	return found;
}

double ct_split_gain(const struct ct_search *search, uint32_t input, struct ct_group *groups)
{
	const struct node_column column = column_of(search, input);
	struct ct_tally low = { 0 };
	double best = 0;

	if (!search->sample->data->inputs[input].levels) {
		best = scan(search, &column, low);
		return column.missing.rows ? larger(best, scan(search, &column, column.missing))
					   : best;
	}
	for (size_t cut = 1, all = rank_levels(search, input, &column, groups); cut < all; cut++) {
		low = tally_sum(low, groups[cut - 1].tally);
		best = larger(best, larger(gain_of(search, low),
					   gain_of(search, tally_sum(low, column.missing))));
	}
	return best;
}

/* Whether a cut has the gain, with the missing rows on either side. If so, says on which; where
 * there are none, later ones join the majority. */
static inline bool reaches(const struct ct_search *search, struct ct_tally low,
			   struct ct_tally missing, double gain, bool *missing_low)
{
	if (gain_of(search, low) >= gain) {
		*missing_low = !missing.rows && low.rows >= search->span.count - low.rows;
		return true;
	}
	*missing_low = true;
	return missing.rows && gain_of(search, tally_sum(low, missing)) >= gain;
}

static uint32_t apply_numeric(const struct ct_search *search, double gain, struct ct_node *node)
{
	const struct ct_sample *const sample = search->sample;
	const struct node_column column = column_of(search, node->input);
	const uint32_t *const list = column.list;
	struct ct_tally low = { 0 };
	bool missing_low = false;

	do
		tally_entry(search, list[low.rows], &low);
	while (!(reaches(search, low, column.missing, gain, &missing_low) && list[low.rows] & 1) &&
	       low.rows + 1 < column.present);
	node->missing_left = missing_low;
	node->threshold = ct_between(ct_sample_cell(sample, node->input, list[low.rows - 1]),
				     ct_sample_cell(sample, node->input, list[low.rows]));
	for (uint32_t i = 0; i < column.present; i++)
		sample->sides[list[i] / 2] = i >= low.rows;
	for (uint32_t i = column.present; i < search->span.count; i++)
		sample->sides[list[i] / 2] = !missing_low;
	return low.rows + (missing_low ? column.missing.rows : 0);
}

/* Makes the side with fewer rows the left one, and lists its levels. */
static int list_levels(const struct ct_search *search, double gain, struct ct_group *groups,
		       struct ct_tree *tree, struct ct_node *node)
{
	const struct node_column column = column_of(search, node->input);
	const size_t all = rank_levels(search, node->input, &column, groups);
	struct ct_tally low = { 0 };
	bool missing_low, low_is_major;
	size_t cut = 0;

	do
		low = tally_sum(low, groups[cut++].tally);
	while (!reaches(search, low, column.missing, gain, &missing_low) && cut + 1 < all);
	low.rows += missing_low ? column.missing.rows : 0;
	low_is_major = low.rows >= search->span.count - low.rows;
	node->missing_left = missing_low != low_is_major;
	node->first_level = (uint32_t)tree->level_count;
	node->level_count = (uint32_t)(low_is_major ? all - cut : cut);
	groups += low_is_major ? cut : 0;
	qsort(groups, node->level_count, sizeof(*groups), compare_levels);
	for (size_t i = 0; i < node->level_count; i++)
		if (ct_tree_add_level(tree, groups[i].level))
			return -ENOMEM;
	return 0;
}

int ct_split_apply(const struct ct_search *search, double gain, struct ct_group *groups,
		   struct ct_tree *tree, struct ct_node *node, uint32_t *left)
{
	const struct ct_sample *const sample = search->sample;
	const struct ct_span span = search->span;

	if (!sample->data->inputs[node->input].levels) {
		*left = apply_numeric(search, gain - search->margin, node);
		return 0;
	}
	if (list_levels(search, gain - search->margin, groups, tree, node))
		return -ENOMEM;
	*left = span.count;
	for (uint32_t slot = span.first; slot < span.first + span.count; slot++) {
		sample->sides[slot] =
			ct_tree_step(tree, node, sample->data, sample->rows[slot]) - node->left;
		*left -= sample->sides[slot];
	}
	return 0;
}
