#include "user/trace/header.h"

#include <stdlib.h>

#include "tests/support/support.h"

Test(header, a_small_host_with_gaps_has_a_place_for_each_online_cpu)
{
	struct topology_cpu cpus[] = { { .id = 0 }, { .id = 4 }, { .id = 1, .core = 1 } };
	struct trace_header header = { 0 };
	char *text;

	trace_header_place_cpus(&header, &(struct topology){ .cpus = cpus, .cpu_count = 3 }, 6);
	text = trace_header_cpus_text(&header,
				      1ul << header.cpus[4].place | 1ul << header.cpus[1].place);
	cr_expect_str_eq(text, "1,4");
	cr_expect_null(trace_header_cpus_text(&header, 0));
	free(text);
	trace_header_release(&header);
}

Test(header, on_any_host_a_place_splits_no_large_hosts_core_and_spans_no_caches)
{
	static struct topology_cpu cpus[1024];
	uint64_t seed = 3;

	for (int host = 0; host < 200; host++) {
		const int threads = 1 + draw(&seed, 2), cores = 1 + draw(&seed, 16);
		const int count = threads * cores * (1 + draw(&seed, 32));
		struct trace_header header = { 0 };

		for (int i = 0; i < count; i++)
			cpus[i] = (struct topology_cpu){ i, true, i / threads,
							 .cache = i / threads / cores };
		trace_header_place_cpus(
			&header, &(struct topology){ .cpus = cpus, .cpu_count = count }, count);
		for (int i = 1; i < count; i++) {
			const bool together = header.cpus[i].place == header.cpus[i - 1].place;

			cr_assert_lt(header.cpus[i].place, PLACES_MAX - 1);
			cr_assert(!together || cpus[i].cache == cpus[i - 1].cache);
			cr_assert(together || count < PLACES_MAX ||
				  cpus[i].core != cpus[i - 1].core);
		}
		trace_header_release(&header);
	}
}
