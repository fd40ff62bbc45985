#include "user/import/perf_sum.h"

#include <math.h>

#include "user/trace/interval.h"

/* Some versions of perf cut a share to a whole percentage, which may be 0. */
#define SHARE_MIN 0.001

void perf_sum_add(struct perf_sum *sum, const struct perf_row *row, bool hybrid)
{
	/* A row that was not counted for 100% of its time had none: the tenant did not run there.
	 * Nor need it have run on each kind of core. */
	if (row->state == PERF_NOT_COUNTED && row->share < 1 && !hybrid)
		sum->starved = true;
	if (row->state != PERF_COUNTED)
		return;
	sum->counted = true;
	sum->total += row->count;
	sum->missed = fmax(sum->missed, 1 - row->share);
	sum->run_ns += fmax((double)row->run_ns, 0);
}

int64_t perf_sum_count(const struct perf_sum *sum, double *share)
{
	if (!sum->counted || sum->starved || !(roundl(sum->total) < INT64_MAX))
		return UNKNOWN;
	*share = fmax(1 - sum->missed, SHARE_MIN);
	return llroundl(sum->total);
}
