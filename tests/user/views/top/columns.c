#include "user/views/top/columns.h"

#include <stdlib.h>

#include "tests/support/support.h"
#include "user/base/clock.h"

static void expect_cell(const struct top_row *row, const char *heading, const char *expected)
{
	const struct top_column *const column = top_column_named(heading);
	char *const cell = top_column_spell(column, column->number(column, row));

	cr_expect_str_eq(cell, expected);
	free(cell);
}

/* An interval of 2 s. Of 200 waits, 198 end in the bucket that reaches 1 ms, so that is the p99. */
Test(top_columns, waits_are_in_milliseconds_bytes_by_the_second_and_shares_at_most_whole)
{
	const struct trace_header header = { 0 };
	const struct tenant tenant = { .id = 1, .name = "host (root cgroup)", .kind = "other" };
	struct sample sample = { &tenant,
				 { [COUNT_LONGEST_WAIT_NS] = 42 * NS_PER_MS,
				   [COUNT_MEMORY_PRESSURE_NS] = 4 * NS_PER_S,
				   [COUNT_READ_BYTES] = 1000,
				   [COUNT_WRITTEN_BYTES] = 5000,
				   [COUNT_MEMORY_BYTES] = 7000000 },
				 .waits = { [4] = 198, [9] = 2 },
				 .process = "make" };
	struct observer *const observer = observer_new(&header, NULL);
	struct top_row row;
	size_t count;
	char *label;

	observer_add(observer, &(struct interval){ .duration_ns = 2 * NS_PER_S,
						   .samples = &sample,
						   .sample_count = 1 });
	row = top_row_of(observer, observer_states(observer, &count));
	expect_cell(&row, "P99ms", "1.00");
	expect_cell(&row, "MAXms", "42.0");
	expect_cell(&row, "MEM", "100%");
	expect_cell(&row, "DISK", "3.00k");
	expect_cell(&row, "RAM", "7.00M");
	label = top_tenant_label(row.state);
	cr_expect_str_eq(label, "host (make)");
	free(label);
	observer_free(observer);
}
