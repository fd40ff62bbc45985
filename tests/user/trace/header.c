#include "user/trace/header.h"

#include <stdlib.h>

#include "tests/support/support.h"

Test(legend, a_small_host_with_gaps_has_a_place_for_each_online_cpu)
{
	struct topology_cpu cpus[] = { { .id = 0 }, { .id = 4 }, { .id = 1, .core = 1 } };
	struct legend legend = { 0 };
	char *text;

	legend_place_cpus(&legend, &(struct topology){ .cpus = cpus, .cpu_count = 3 }, 6);
	text = legend_cpus_text(&legend, 1ul << legend.cpus[4].place | 1ul << legend.cpus[1].place);
	cr_expect_str_eq(text, "1,4");
	cr_expect_null(legend_cpus_text(&legend, 0));
	free(text);
	legend_release(&legend);
}

Test(legend, on_any_host_a_place_splits_no_large_hosts_core_and_spans_no_caches)
{
	static struct topology_cpu cpus[1024];
	uint64_t seed = 3;

	for (int host = 0; host < 200; host++) {
		const int threads = 1 + draw(&seed, 2), cores = 1 + draw(&seed, 16);
		const int count = threads * cores * (1 + draw(&seed, 32));
		struct legend legend = { 0 };

		for (int i = 0; i < count; i++)
			cpus[i] = (struct topology_cpu){ i, true, i / threads,
							 .cache = i / threads / cores };
		legend_place_cpus(&legend, &(struct topology){ .cpus = cpus, .cpu_count = count },
				  count);
		for (int i = 1; i < count; i++) {
			const bool together = legend.cpus[i].place == legend.cpus[i - 1].place;

			cr_assert_lt(legend.cpus[i].place, PLACES_MAX - 1);
			cr_assert(!together || cpus[i].cache == cpus[i - 1].cache);
			cr_assert(together || count < PLACES_MAX ||
				  cpus[i].core != cpus[i - 1].core);
		}
		legend_release(&legend);
	}
}
