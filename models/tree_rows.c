#include "models/tree_rows.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "models/huge_pages.h"
#include "models/parallel.h"

/* Nearly every row of a bootstrap sample is drawn at most this often. */
#define USUAL_DRAWS 4

struct filling {
	const struct ct_sample *sample;
	const struct ct_sorted *sorted;
	const uint32_t *slots; /* The first one of each row, then their count. */
};

static int fill_list(void *context, size_t input)
{
	const struct filling *const filling = context;
	const struct ct_sample *const sample = filling->sample;
	const struct ct_sorted sorted = *filling->sorted;
	const size_t count = sample->data->rows;
	const uint32_t *const rows = &sorted.rows[input * count];
	uint32_t *next = &sample->lists[input * sample->count];
	const uint32_t *const end = next + sample->count;
	uint32_t rise = 0;

	for (size_t rank = 0; next < end; rank++) {
		const uint32_t slot = filling->slots[rows[rank]];
		const uint32_t draws = filling->slots[rows[rank] + 1] - slot;

		rise |= ct_sorted_rises(&sorted, input, rank);
		/* Writing too many costs less than a loop whose length cannot be predicted. */
		if (draws <= USUAL_DRAWS && end - next >= USUAL_DRAWS)
			for (uint32_t i = 0; i < USUAL_DRAWS; i++)
				next[i] = 2 * (slot + i);
		else
			for (uint32_t i = 0; i < draws; i++)
				next[i] = 2 * (slot + i);
		*next = 2 * slot + rise;
		rise &= !draws;
		next += draws;
	}
	sample->has_missing[input] = isnan(ct_sample_cell(sample, input, end[-1]));
	return 0;
}

static int fill(const struct ct_sample *sample, const struct ct_sorted *sorted,
		const uint32_t *rows)
{
	const struct ct_data *const data = sample->data;
	uint32_t *const slots = ct_calloc_huge(data->rows + 1, sizeof(*slots));

	if (!slots)
		return -ENOMEM;
	for (size_t i = 0; i < sample->count; i++)
		slots[rows[i]]++;
	for (size_t row = 0; row < data->rows; row++)
		slots[row + 1] += slots[row];
	for (size_t i = 0; i < sample->count; i++) {
		const uint32_t slot = --slots[rows[i]];

		sample->rows[slot] = rows[i];
		sample->targets[slot] = data->target[rows[i]];
	}
	ct_parallel(data->input_count, sample->threads, fill_list,
		    &(struct filling){ sample, sorted, slots });
	free(slots);
	return 0;
}

int ct_sample_init(struct ct_sample *sample, const struct ct_sorted *sorted, const uint32_t *rows,
		   size_t count, unsigned threads)
{
	const size_t inputs = sorted->data->input_count;

	*sample = (struct ct_sample){
		.data = sorted->data,
		.count = count,
		.threads = threads,
		.rows = ct_calloc_huge(count, sizeof(*sample->rows)),
		.targets = ct_calloc_huge(count, sizeof(*sample->targets)),
		.lists = ct_calloc_huge(inputs * count + 1, sizeof(*sample->lists)),
		.has_missing = calloc(inputs + 1, sizeof(*sample->has_missing)),
		.sides = ct_calloc_huge(count, sizeof(*sample->sides)),
		.scratch = ct_calloc_huge(count, sizeof(*sample->scratch)),
		.spills = ct_calloc_huge(threads * count, sizeof(*sample->spills)),
	};
	if (!sample->rows || !sample->targets || !sample->lists || !sample->has_missing ||
	    !sample->sides || !sample->scratch || !sample->spills)
		return -ENOMEM;
	return fill(sample, sorted, rows);
}

void ct_sample_release(struct ct_sample *sample)
{
	free(sample->rows);
	free(sample->targets);
	free(sample->lists);
	free(sample->has_missing);
	free(sample->sides);
	free(sample->scratch);
	free(sample->spills);
}

/* Leaves in sides each draw's new entry, with its side in place of the rise. */
void ct_sample_partition(const struct ct_sample *sample, struct ct_span span, uint32_t left)
{
	const uint32_t first = span.first;
	uint32_t next_left = first, next_right = first + left;

	for (uint32_t from = first; from < first + span.count; from++) {
		const uint32_t side = sample->sides[from];
		const uint32_t to = next_left + ((next_right - next_left) & -side);

		next_left += 1 - side;
		next_right += side;
		sample->sides[from] = 2 * to + side;
		sample->spills[to] = sample->rows[from];
		sample->scratch[to] = sample->targets[from];
	}
	memcpy(&sample->rows[first], &sample->spills[first], span.count * sizeof(*sample->rows));
	memcpy(&sample->targets[first], &sample->scratch[first],
	       span.count * sizeof(*sample->targets));
}

/* Writing to both sides avoids a branch that cannot be predicted. A rise is owed to each side until
 * an entry goes there. */
static void partition_list(uint32_t *list, size_t count, const uint32_t *moves, uint32_t *spill)
{
	uint32_t owed_left = 0, owed_right = 0;
	size_t right = 0;

	for (size_t i = 0; i < count; i++) {
		const uint32_t entry = list[i], move = moves[entry / 2], side = move & 1;

		owed_left |= entry & 1;
		owed_right |= entry & 1;
		list[i - right] = move + owed_left;
		spill[right] = move - 1 + owed_right;
		right += side;
		owed_left &= side;
		owed_right &= ~side;
	}
	memcpy(&list[count - right], spill, right * sizeof(*list));
}

struct partition {
	const struct ct_sample *sample;
	struct ct_span span;
	unsigned threads;
};

static int partition_share(void *context, size_t thread)
{
	const struct partition *const partition = context;
	const struct ct_sample *const sample = partition->sample;
	const struct ct_span span = partition->span;

	for (size_t input = thread; input < sample->data->input_count; input += partition->threads)
		partition_list(ct_sample_list(sample, input, span), span.count, sample->sides,
			       &sample->spills[thread * sample->count + span.first]);
	return 0;
}

void ct_sample_partition_lists(const struct ct_sample *sample, struct ct_span span,
			       unsigned threads)
{
	struct partition partition = { sample, span, threads };

	if (threads > 1)
		ct_parallel(threads, threads, partition_share, &partition);
	else
		partition_share(&partition, 0);
}
