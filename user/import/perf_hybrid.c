/* A row's count is multiplied by the part of the time that the task spent on its kind of core:
 * its run time, over that of the event on all kinds. 1000 cycles at 75% and 600 at 25% become 750
 * and 150. What the shares lack of 100% is multiplexing, and that scaling stays. */
#include "user/import/perf_hybrid.h"

#include <math.h>
#include <stdlib.h>

#include "user/base/compare.h"

/* Some versions of perf cut a share to a whole percentage. */
#define SHARE_SLACK 0.011

/* The rows of one task and one event, one for each kind of core. */
struct hybrid_rows {
	struct perf_part *first, *end;
	double run_ns, share;
	bool moved; /* They are of a task that ran on several kinds, and not of whole CPUs. */
};

static int compare_parts(const void *left, const void *right)
{
	const struct perf_part *const a = left, *const b = right;

	return COMPARE(a->task, b->task) ?: COMPARE(a->event->family, b->event->family);
}

static struct hybrid_rows family_at(struct perf_part *first, const struct perf_part *end)
{
	struct hybrid_rows family = { first, first, .moved = true };

	for (; family.end < end && !compare_parts(first, family.end); family.end++) {
		const struct perf_row *const row = &family.end->row;
		const double run_ns = (double)row->run_ns;

		/* Rows of one task were enabled equally long, and that time is run_ns / share. */
		family.moved &= fabs(run_ns * family.share - family.run_ns * row->share) <=
				SHARE_SLACK * (run_ns + family.run_ns);
		family.run_ns += run_ns;
		family.share += row->share;
	}
	family.moved &=
		family.end - first > 1 && family.run_ns > 0 && family.share <= 1 + SHARE_SLACK;
	return family;
}

/* An event that only one kind of core counted takes that kind's time from another event. */
static void unscale_lone(struct perf_part *part, const struct hybrid_rows *guide)
{
	for (const struct perf_part *other = guide->first; other < guide->end; other++) {
		const double time = (double)other->row.run_ns / guide->run_ns;

		if (other->event->core_kind == part->event->core_kind && time > 0) {
			part->row.count *= fmax(time, part->row.share);
			part->row.share = fmin(part->row.share / time, 1);
			return;
		}
	}
}

static void unscale_task(struct perf_part *first, const struct perf_part *end)
{
	struct hybrid_rows guide = { 0 }, family;

	for (struct perf_part *at = first; at < end && !guide.moved; at = guide.end)
		guide = family_at(at, end);
	for (struct perf_part *at = first; at < end && guide.moved; at = family.end) {
		family = family_at(at, end);
		if (family.end - at == 1)
			unscale_lone(at, &guide);
		for (; family.moved && at < family.end; at++) {
			at->row.count = at->row.count * at->row.run_ns / family.run_ns;
			at->row.share = fmin(family.share, 1);
		}
	}
}

void perf_hybrid_unscale(struct perf_part *parts, size_t count)
{
	if (count)
		qsort(parts, count, sizeof(*parts), compare_parts);
	for (size_t first = 0, end = 0; first < count; first = end) {
		while (end < count && parts[end].task == parts[first].task)
			end++;
		unscale_task(parts + first, parts + end);
	}
}
