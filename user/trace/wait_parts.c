#include "user/trace/wait_parts.h"

#include <stdlib.h>

#include "user/base/compare.h"

const char *holder_kind_name(enum holder_kind kind)
{
	static const char *const names[] = { [HOLDER_NEIGHBOUR] = "neighbour",
					     [HOLDER_SELF] = "self",
					     [HOLDER_QUOTA] = "quota",
					     [HOLDER_OTHER] = "other" };

	return names[kind];
}

static int compare_waits(const void *left, const void *right)
{
	const struct wait_part *const a = left, *const b = right;

	return COMPARE(b->wait_ns, a->wait_ns) ?: COMPARE(a->kind, b->kind) ?: COMPARE(a->holder_id, b->holder_id);
}

size_t sample_wait_parts(const struct sample *sample, struct wait_part parts[WAIT_PARTS_MAX])
{
	const uint32_t id = sample->tenant->id;
	const int64_t quota_ns = sample->counts[COUNT_QUOTA_WAIT_NS];
	const int64_t other_ns = sample->counts[COUNT_NEIGHBOUR_WAIT_NS] == UNKNOWN
					 ? sample->counts[COUNT_WAIT_NS]
					 : sample_wait_left_over_ns(sample);
	size_t count = 0;

	for (const struct holder *h = sample->holders; h < sample->holders + sample->holder_count;
	     h++)
		if (h->wait_ns > 0)
			parts[count++] = (struct wait_part){ h->tenant_id,
							     h->tenant_id == id ? HOLDER_SELF
										: HOLDER_NEIGHBOUR,
							     h->wait_ns };
	if (quota_ns > 0)
		parts[count++] = (struct wait_part){ 0, HOLDER_QUOTA, quota_ns };
	if (other_ns > 0)
		parts[count++] = (struct wait_part){ 0, HOLDER_OTHER, other_ns };
	qsort(parts, count, sizeof(*parts), compare_waits);
	return count;
}
