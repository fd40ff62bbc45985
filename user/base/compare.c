#include "user/base/compare.h"

#include <string.h>

int compare_texts(const char *a, const char *b)
{
	return strcmp(a ? a : "", b ? b : "");
}

size_t lower_bound(const void *key, const void *items, size_t count, size_t size,
		   int (*compare)(const void *key, const void *item))
{
	size_t low = 0, high = count;

	while (low < high) {
		const size_t middle = low + (high - low) / 2;

		if (compare(key, (const char *)items + middle * size) > 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}
