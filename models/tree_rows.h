/* The rows that one tree learns from, laid out so that each node is one span of every array.
 *
 * A draw of a row has a slot. A split moves the draws to new slots, left ones first, so a node
 * reads nothing outside its span: deep nodes fit the cache, and threads on different nodes never
 * meet. */
#pragma once

#include "models/sort.h"

struct ct_span {
	uint32_t first, count;
};

struct ct_sample {
	const struct ct_data *data;
	size_t count;
	unsigned threads;
	uint32_t *rows;  /* By slot. */
	double *targets; /* By slot. */
	/* For each input, the slots by rising cell, missing ones last. An entry is twice its slot,
	 * plus 1 if its cell differs from the one before it, so a search never reads the table. */
	uint32_t *lists;
	bool *has_missing; /* By input. */
	uint32_t *sides;   /* By slot, to be set before a partition: 0 for left, 1 for right. */
	double *scratch;   /* By slot. A partition overwrites it. */
	uint32_t *spills;  /* count entries for each thread. */
};

/* Release the sample, also after -ENOMEM. */
int ct_sample_init(struct ct_sample *sample, const struct ct_sorted *sorted, const uint32_t *rows,
		   size_t count, unsigned threads);
void ct_sample_release(struct ct_sample *sample);

static inline uint32_t *ct_sample_list(const struct ct_sample *sample, size_t input,
				       struct ct_span span)
{
	return &sample->lists[input * sample->count + span.first];
}

static inline double ct_sample_cell(const struct ct_sample *sample, size_t input, uint32_t entry)
{
	return sample->data->inputs[input].cells[sample->rows[entry / 2]];
}

/* Moves the span's left draws, of which there are this many, before its right ones. */
void ct_sample_partition(const struct ct_sample *sample, struct ct_span span, uint32_t left);

/* Makes the lists follow the partition; only halves that will be searched need it. Calls that run
 * side by side take one thread each, and others at most the sample's. */
void ct_sample_partition_lists(const struct ct_sample *sample, struct ct_span span,
			       unsigned threads);
