/* Numbers within other text: a tenant's count of work, a task's stat, meminfo, and stress's --size.
 * Their readers are private to files that get the text from the host. */
/* NOLINTBEGIN(bugprone-suspicious-include) */
#include "user/cli/stress.c"
#include "user/host/free_memory.c"
#include "user/host/threads.c"
#include "user/monitor/work_count.c"
/* NOLINTEND(bugprone-suspicious-include) */

#include "tests/fuzz/harness.h"

static void read_work(void)
{
	struct work_count count = { .source.file = input_file(), .total = 1 };
	int64_t total;

	count.name = xstrdup(count.source.file);
	accepted(work_count_read(&count, &total, ERROR));
	require(total >= 1 && total <= (int64_t)EXACT_MAX);
	free(count.name);
}

void fuzz(void)
{
	const char *const text = next_part();
	uint64_t bytes;

	read_work();
	require(!accepted(parse_size(text, &bytes, ERROR)) || bytes >= 4096);
	require(stat_field(text, FIELD_CPU) == 0 || strchr(text, ')'));
	require(left_in_meminfo(xstrdup(text)) == UINT64_MAX || strchr(text, ':'));
}
