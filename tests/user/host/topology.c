#include "user/host/topology.h"

#include <stdlib.h>

#include "tests/support/support.h"

/* By hand from the description: CPUs 8 to 15 are the second package, and 10 and 11 one core. */
Test(topology, reads_what_each_cpu_shares)
{
	struct topology host = imagined_host(
		"pack:2 [numa(memory=1GB)] l3:1(size=33554432) l2:4(size=524288) core:1 pu:2");
	const struct topology_cpu *cpus = host.cpus;

	cr_assert_eq(host.cpu_count, 16);
	cr_expect(cpus[10].core == cpus[11].core && cpus[10].core != cpus[9].core);
	cr_expect(cpus[8].cache == cpus[15].cache && cpus[8].cache != cpus[7].cache);
	cr_expect(cpus[7].node == 0 && cpus[8].node == 1);
	cr_expect(cpus[8].cache_bytes == 32 << 20 && cpus[8].core_cache_bytes == 512 << 10);
	cr_expect_str_eq(host.host_type, "unknown CPU, L2 512K, L3 32M");
	topology_free(&host);
}

Test(topology, follows_the_affinity_but_keeps_the_host_type)
{
	struct topology wide, narrow;
	const int here = sched_getcpu();
	cpu_set_t one, allowed;

	CPU_ZERO(&one);
	CPU_SET(here, &one);
	cr_assert_eq(topology_load(&wide, ERROR), 0);
	cr_assert_eq(sched_setaffinity(0, sizeof(one), &one), 0);
	cr_assert_eq(topology_load(&narrow, ERROR), 0);
	allowed = topology_allowed_cpus(&narrow);
	cr_expect(CPU_EQUAL(&allowed, &one));
	cr_expect_str_eq(narrow.host_type, wide.host_type);
	topology_free(&wide);
	topology_free(&narrow);
}

Test(topology, cpu_lists_read_back_and_bad_ones_are_refused)
{
	static const char *const bad[] = {
		"", "3-1", "0;1", "1,", "-1", "0-", "64", "0-99999999999"
	};
	struct topology host = imagined_host("core:64 pu:1");
	uint64_t seed = 1;
	cpu_set_t cpus, back;

	for (int round = 0; round < 200; round++) {
		CPU_ZERO(&cpus);
		for (uint64_t n = 1 + draw(&seed, 90); n; n--) {
			const uint64_t id = draw(&seed, 64);

			CPU_SET(id, &cpus);
		}

		char *text = cpu_list_text(&cpus);

		cr_expect(!cpu_list_parse(&host, text, &back, ERROR) && CPU_EQUAL(&cpus, &back),
			  "%s", text);
		free(text);
	}
	for (size_t i = 0; i < sizeof(bad) / sizeof(*bad); i++)
		cr_expect_lt(cpu_list_parse(&host, bad[i], &cpus, ERROR), 0, "%s", bad[i]);
	expect_message("choose among 0-63");
	topology_free(&host);
}
