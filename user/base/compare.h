/* Ordering, for qsort() and its kin. */
#pragma once

#include <stddef.h>

/* -1, 0 or 1 as a is below, at or above b. The arguments are evaluated twice. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* As strcmp(), with NULL for the empty text. */
int compare_texts(const char *a, const char *b);

/* As bsearch(), but gives the position of the first item that is not below the key, or count. */
size_t lower_bound(const void *key, const void *items, size_t count, size_t size,
		   int (*compare)(const void *key, const void *item));
