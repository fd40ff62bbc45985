#include "user/trace/wait_parts.h"

#include "tests/support/support.h"

/* Of a wait of 100, 40 are for tenant 2, 5 for itself and 30 for its quota, which leaves 25. */
Test(wait_parts, they_add_up_to_the_wait_and_the_greatest_is_first)
{
	const struct tenant tenant = { .id = 1 };
	const struct sample sample = { &tenant,
				       { [COUNT_WAIT_NS] = 100,
					 [COUNT_NEIGHBOUR_WAIT_NS] = 40,
					 [COUNT_QUOTA_WAIT_NS] = 30 },
				       .holders = { { 2, 40 }, { 1, 5 } },
				       .holder_count = 2 };
	const struct wait_part expected[] = { { 2, HOLDER_NEIGHBOUR, 40 },
					      { 0, HOLDER_QUOTA, 30 },
					      { 0, HOLDER_OTHER, 25 },
					      { 1, HOLDER_SELF, 5 } };
	struct wait_part parts[WAIT_PARTS_MAX];

	cr_assert_eq(sample_wait_parts(&sample, parts), 4);
	cr_expect_arr_eq(parts, expected, sizeof(expected));
}
