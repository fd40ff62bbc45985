#include "user/trace/wait_parts.h"

#include <stdlib.h>

#include "tests/support/support.h"

/* In each of 20 intervals, tenant 1 waits 100: 40 for a new neighbour, 5 for itself, 30 for its
 * quota, which leaves 25. So the totals are 600, 500 and 100, and then 40 for each neighbour. */
Test(wait_parts, totals_keep_more_holders_than_a_sample_can)
{
	const struct tenant tenant = { .id = 1 };
	struct wait_totals totals = { 0 };

	for (uint32_t holder = 2; holder < 22; holder++) {
		struct sample sample = { &tenant,
					 { [COUNT_WAIT_NS] = 100,
					   [COUNT_NEIGHBOUR_WAIT_NS] = 40,
					   [COUNT_QUOTA_WAIT_NS] = 30 },
					 .holders = { { holder, 40 }, { 1, 5 } },
					 .holder_count = 2 };

		wait_totals_add(&totals,
				&(struct interval){ .samples = &sample, .sample_count = 1 });
	}
	wait_totals_end(&totals);
	cr_assert_eq(totals.count, 23);
	cr_expect(totals.parts[0].kind == HOLDER_QUOTA && totals.parts[0].wait_ns == 600);
	cr_expect(totals.parts[1].kind == HOLDER_OTHER && totals.parts[1].wait_ns == 500);
	cr_expect(totals.parts[2].kind == HOLDER_SELF && totals.parts[2].wait_ns == 100);
	for (size_t i = 3; i < totals.count; i++)
		cr_expect(totals.parts[i].kind == HOLDER_NEIGHBOUR &&
			  totals.parts[i].holder_id == i - 1 && totals.parts[i].wait_ns == 40);
	free(totals.parts);
}
