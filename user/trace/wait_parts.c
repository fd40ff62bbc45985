#include "user/trace/wait_parts.h"

#include <search.h>
#include <stdlib.h>

#include "user/base/compare.h"
#include "user/base/memory.h"

const char *holder_kind_name(enum holder_kind kind)
{
	static const char *const names[] = { [HOLDER_NEIGHBOUR] = "neighbour",
					     [HOLDER_SELF] = "self",
					     [HOLDER_QUOTA] = "quota",
					     [HOLDER_OTHER] = "other" };

	return names[kind];
}

static int compare_ids(const void *left, const void *right)
{
	const struct wait_part *const a = left, *const b = right;

	if (a->tenant_id != b->tenant_id)
		return COMPARE(a->tenant_id, b->tenant_id);
	return a->kind != b->kind ? COMPARE(a->kind, b->kind) : COMPARE(a->holder_id, b->holder_id);
}

static int compare_waits(const void *left, const void *right)
{
	const struct wait_part *const a = left, *const b = right;

	if (a->tenant_id == b->tenant_id && a->wait_ns != b->wait_ns)
		return COMPARE(b->wait_ns, a->wait_ns);
	return compare_ids(a, b);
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
			parts[count++] = (struct wait_part){ id, h->tenant_id,
							     h->tenant_id == id ? HOLDER_SELF
										: HOLDER_NEIGHBOUR,
							     h->wait_ns };
	if (quota_ns > 0)
		parts[count++] = (struct wait_part){ id, 0, HOLDER_QUOTA, quota_ns };
	if (other_ns > 0)
		parts[count++] = (struct wait_part){ id, 0, HOLDER_OTHER, other_ns };
	qsort(parts, count, sizeof(*parts), compare_waits);
	return count;
}

static void add_part(struct wait_totals *totals, const struct wait_part *part)
{
	struct wait_part *const *const sum = tfind(part, &totals->by_ids, compare_ids);

	if (sum)
		(*sum)->wait_ns = count_sum((*sum)->wait_ns, part->wait_ns);
	else
		xtsearch(xmemdup(part, 1, sizeof(*part)), &totals->by_ids, compare_ids);
}

void wait_totals_add(struct wait_totals *totals, const struct interval *interval)
{
	for (size_t i = 0; i < interval->sample_count; i++) {
		struct wait_part parts[WAIT_PARTS_MAX];
		const size_t count = sample_wait_parts(&interval->samples[i], parts);

		for (size_t j = 0; j < count; j++)
			add_part(totals, &parts[j]);
	}
}

static void list_part(const void *node, VISIT visit, void *context)
{
	struct wait_totals *const totals = context;

	if (visit == postorder || visit == leaf)
		*APPEND(totals->parts, totals->count) = **(struct wait_part *const *)node;
}

void wait_totals_end(struct wait_totals *totals)
{
	twalk_r(totals->by_ids, list_part, totals);
	tdestroy(totals->by_ids, free);
	totals->by_ids = NULL;
	if (totals->count)
		qsort(totals->parts, totals->count, sizeof(*totals->parts), compare_waits);
}
