/* Expected layouts are worked out by hand from each synthetic topology's description. */
#include "user/contention/experiment/cpu_layout.h"

#include <stdlib.h>

#include "tests/support/support.h"

#define TWO_SOCKETS                                                                                \
	"pack:2 [numa(memory=1GB)] l3:1 l2:28 core:1 pu:2(indexes=2*56:1*2)" /* Siblings: n, n+56. \
									      */
#define CHIPLETS "pack:1 l3:8 l2:8 core:1 pu:1"

static struct topology host;
static struct cpu_layout layout;

static void forget_host(void)
{
	topology_free(&host);
}

TestSuite(cpu_layout, .fini = forget_host);

static int choose(enum sharing sharing, int victim_cpu, unsigned width)
{
	return cpu_layout_choose(&host, &(struct cpu_layout_request){ sharing, victim_cpu, width },
				 &layout, ERROR);
}

static void expect_cpus(const cpu_set_t *cpus, const char *expected)
{
	char *text = cpu_list_text(cpus);

	cr_expect_str_eq(text, expected);
	free(text);
}

static void expect_layout(enum sharing sharing, int victim_cpu, const char *neighbours, int node)
{
	cr_expect_eq(layout.sharing, sharing);
	cr_expect_eq(layout.victim_cpu, victim_cpu);
	cr_expect_eq(layout.node, node);
	cr_expect_eq((int)layout.width, CPU_COUNT(&layout.neighbour_cpus));
	expect_cpus(&layout.neighbour_cpus, neighbours);
}

Test(cpu_layout, two_sockets_with_smt)
{
	host = imagined_host(TWO_SOCKETS);
	cr_assert_eq(choose(SHARING_DEFAULT, CPU_LAYOUT_ANY_CPU, 0), 0);
	expect_layout(SHARING_CACHE, 1, "0,2-27", 0);
	cr_expect_not_null(layout.reason);
	cr_assert_eq(choose(SHARING_CACHE, 86, 0), 0);
	expect_layout(SHARING_CACHE, 86, "28-29,31-55", 1);
	cr_assert_eq(choose(SHARING_CACHE, 30, 3), 0);
	expect_layout(SHARING_CACHE, 30, "28-29,31", 1);
	cr_assert_eq(choose(SHARING_CORE, 30, 0), 0);
	expect_layout(SHARING_CORE, 30, "86", 1);
	cr_expect_lt(choose(SHARING_CACHE, 30, 28), 0);
	expect_message("at most 27");
}

Test(cpu_layout, several_caches_in_a_package_without_smt)
{
	host = imagined_host(CHIPLETS);
	cr_assert_eq(choose(SHARING_DEFAULT, 20, 0), 0);
	expect_layout(SHARING_CACHE, 20, "16-19,21-23", -1);
	cr_expect_lt(choose(SHARING_CORE, CPU_LAYOUT_ANY_CPU, 0), 0);
	expect_message("cannot share a core");
}

Test(cpu_layout, uses_only_allowed_cpus)
{
	host = imagined_host(CHIPLETS);
	for (size_t i = 0; i < host.cpu_count; i++)
		host.cpus[i].allowed = i >= 6 && i <= 12;
	cr_assert_eq(choose(SHARING_DEFAULT, CPU_LAYOUT_ANY_CPU, 0), 0);
	expect_layout(SHARING_CACHE, 8, "9-12", -1);
	cr_expect_lt(choose(SHARING_CPU, 13, 0), 0);
	expect_message("choose among 6-12");
}

Test(cpu_layout, no_l3)
{
	host = imagined_host("pack:1 l2:8 core:1 pu:1");
	cr_assert_eq(choose(SHARING_DEFAULT, CPU_LAYOUT_ANY_CPU, 0), 0);
	expect_layout(SHARING_CPU, 1, "1", -1);
	cr_expect_lt(choose(SHARING_CACHE, CPU_LAYOUT_ANY_CPU, 0), 0);
	expect_message("cannot share a cache");
}

Test(cpu_layout, one_cpu)
{
	host = imagined_host("pu:1");
	cr_assert_eq(choose(SHARING_DEFAULT, CPU_LAYOUT_ANY_CPU, 0), 0);
	expect_layout(SHARING_CPU, 0, "0", -1);
}

Test(cpu_layout, a_small_vm_is_not_trusted)
{
	host = imagined_host("l3:1 core:4 pu:1");
	cr_assert_eq(choose(SHARING_DEFAULT, 2, 0), 0);
	expect_layout(SHARING_CACHE, 2, "0-1,3", -1);
	host.virtual_machine = true;
	cr_assert_eq(choose(SHARING_DEFAULT, 2, 0), 0);
	expect_layout(SHARING_CPU, 2, "2", -1);
}

Test(cpu_layout, spreads_over_cores_before_threads)
{
	cpu_set_t cpus;
	int node;

	host = imagined_host(TWO_SOCKETS);
	cr_assert_eq(cpu_list_parse(&host, "28-30,84-86", &cpus, ERROR), 0);
	cr_assert_eq(cpu_layout_spread(&host, 4, &cpus, &node, ERROR), 0);
	expect_cpus(&cpus, "28-30,84");
	cr_expect_eq(node, 1);
	cr_assert_eq(cpu_list_parse(&host, "27-29", &cpus, ERROR), 0);
	cr_assert_eq(cpu_layout_spread(&host, 3, &cpus, &node, ERROR), 0);
	cr_expect_eq(node, -1);
}
