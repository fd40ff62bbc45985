/* A radix sort on the upper halves of the cells, then on the lower halves where those tie. An item
 * is such a half above its row's number. */
#include "models/sort.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "models/huge_pages.h"
#include "models/parallel.h"

#define DIGIT_BITS 11
#define DIGITS 3
#define RADIX (1 << DIGIT_BITS)
#define INSERTION_MAX 64
#define LOOKAHEAD 24

/* Keys order as their cells do. Adding 0 makes the two zeros one. */
static uint64_t key_of(double cell)
{
	const double number = cell + 0.0;
	uint64_t bits;

	memcpy(&bits, &number, sizeof(bits));
	return isnan(cell) ? UINT64_MAX : bits ^ (-(bits >> 63) | UINT64_C(1) << 63);
}

static size_t digit_of(uint64_t item, int digit)
{
	return item >> (32 + digit * DIGIT_BITS) & (RADIX - 1);
}

static void insertion_sort(uint64_t *items, size_t count)
{
	for (size_t i = 1; i < count; i++) {
		const uint64_t item = items[i];
		size_t at = i;

		for (; at && items[at - 1] > item; at--)
			items[at] = items[at - 1];
		items[at] = item;
	}
}

static void radix_sort(uint64_t *items, uint64_t *spare, size_t count)
{
	uint32_t places[DIGITS][RADIX] = { 0 };
	uint64_t *from = items, *to = spare;

	for (size_t i = 0; i < count; i++) {
		places[0][digit_of(items[i], 0)]++;
		places[1][digit_of(items[i], 1)]++;
		places[2][digit_of(items[i], 2)]++;
	}
	for (int digit = 0; digit < DIGITS; digit++) {
		uint32_t *const place = places[digit];
		uint64_t *const emptied = from;

		if (place[digit_of(from[0], digit)] == count)
			continue;
		for (uint32_t value = 0, before = 0; value < RADIX; value++) {
			before += place[value];
			place[value] = before - place[value];
		}
		for (size_t i = 0; i < count; i++)
			to[place[digit_of(from[i], digit)]++] = from[i];
		from = to;
		to = emptied;
	}
	if (from != items)
		memcpy(items, from, count * sizeof(*items));
}

static void sort_items(uint64_t *items, uint64_t *spare, size_t count)
{
	if (count <= INSERTION_MAX)
		insertion_sort(items, count);
	else
		radix_sort(items, spare, count);
}

static void break_ties(const double *cells, uint64_t *items, uint64_t *spare, size_t count)
{
	for (size_t i = 0; i < count; i++)
		items[i] = key_of(cells[(uint32_t)items[i]]) << 32 | (uint32_t)items[i];
	sort_items(items, spare, count);
}

static int sort_input(void *context, size_t input)
{
	const struct ct_sorted *const sorted = context;
	const size_t count = sorted->data->rows;
	const double *const cells = sorted->data->inputs[input].cells;
	uint32_t *const rows = &sorted->rows[input * count];
	uint32_t *const rises = &sorted->rises[input * ct_sorted_words(sorted->data)];
	uint64_t *const items = ct_calloc_huge(2 * count, sizeof(*items));

	if (!items)
		return -ENOMEM;
	for (size_t row = 0; row < count; row++)
		items[row] = key_of(cells[row]) >> 32 << 32 | row;
	sort_items(items, &items[count], count);
	for (size_t first = 0, end = 0; first < count; first = end) {
		for (; end < count && items[end] >> 32 == items[first] >> 32; end++)
			if (end + LOOKAHEAD < count)
				__builtin_prefetch(&cells[(uint32_t)items[end + LOOKAHEAD]]);
		if (end - first > 1)
			break_ties(cells, &items[first], &items[count], end - first);
		for (size_t i = first; i < end; i++) {
			const uint32_t rise = i == first || items[i] >> 32 != items[i - 1] >> 32;

			rows[i] = (uint32_t)items[i];
			rises[i / 32] |= rise << i % 32;
		}
	}
	free(items);
	return 0;
}

int ct_sort_inputs(const struct ct_data *data, unsigned threads, struct ct_sorted *sorted)
{
	const size_t cells = data->input_count * data->rows;

	sorted->data = data;
	sorted->rows = ct_calloc_huge(cells + data->input_count * ct_sorted_words(data) + 1,
				      sizeof(*sorted->rows));
	if (!sorted->rows)
		return -ENOMEM;
	sorted->rises = &sorted->rows[cells];
	return ct_parallel(data->input_count, threads, sort_input, sorted);
}
