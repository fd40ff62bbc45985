#include "user/base/compare.h"

#include <stdlib.h>

#include "tests/support/support.h"
#include "user/base/memory.h"

static int compare_ints(const void *a, const void *b)
{
	return COMPARE(*(const int *)a, *(const int *)b);
}

/* By hand: a key goes before its equals, and after all that are less. */
Test(compare, lower_bound_finds_the_first_not_below)
{
	const int items[] = { 1, 3, 3, 3, 5 };
	const size_t expected[] = { 0, 0, 1, 1, 4, 4, 5 };

	for (int key = 0; key < (int)COUNT_OF(expected); key++)
		cr_expect_eq(lower_bound(&key, items, COUNT_OF(items), sizeof(int), compare_ints),
			     expected[key]);
	cr_expect_eq(lower_bound(items, NULL, 0, sizeof(int), compare_ints), 0);
}

Test(compare, inserting_at_the_lower_bound_sorts)
{
	int *items = NULL;
	size_t count = 0;

	for (int i = 0; i < 100; i++) {
		const int key = i * 37 % 100; /* Each of 0 to 99 once. */
		const size_t at = lower_bound(&key, items, count, sizeof(int), compare_ints);

		*INSERT(items, count, at) = key;
	}
	for (int i = 0; i < 100; i++)
		cr_expect_eq(items[i], i);
	free(items);
}
