/* Large arrays that are read out of order. */
#pragma once

#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>

#define CT_HUGE_PAGE ((size_t)2 << 20)

/* As calloc(), but asks for huge pages where whole ones fit, which spares most misses of the TLB.
 */
static inline void *ct_calloc_huge(size_t count, size_t size)
{
	char *const items = calloc(count, size);
	const size_t skipped = -(uintptr_t)items % CT_HUGE_PAGE;

	if (items && count * size >= skipped + CT_HUGE_PAGE)
		madvise(items + skipped, (count * size - skipped) & ~(CT_HUGE_PAGE - 1),
			MADV_HUGEPAGE);
	return items;
}
