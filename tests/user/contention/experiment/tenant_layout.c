/* Expected sites are worked out by hand from each synthetic topology's description. */
#include "user/contention/experiment/tenant_layout.h"

#include <stdlib.h>

#include "tests/support/support.h"

/* CPUs 0-7 and 8-15; 2n and 2n+1 share a core. */
#define TWO_CACHES "pack:1 l3:2 l2:4 core:1 pu:2"
#define ONE_CACHE "pack:1 l3:1 l2:4 core:1 pu:1"

static struct topology host;
static struct tenant_layout layout;

static void forget_host(void)
{
	topology_free(&host);
}

TestSuite(tenant_layout, .fini = forget_host);

static struct running_tenant tenant(const char *allowed, int home, double demand)
{
	struct running_tenant running = { .tenant.name = "web",
					  .where = { .home = home, .demand = demand } };

	cr_assert_eq(cpu_list_parse(&host, allowed, &running.where.allowed, ERROR), 0);
	CPU_SET(home, &running.where.seen);
	return running;
}

static int choose(enum sharing sharing, struct running_tenant running, bool pauses)
{
	return tenant_layout_choose(&host,
				    &(struct cpu_layout_request){ sharing, CPU_LAYOUT_ANY_CPU, 0 },
				    &running, pauses, &layout, ERROR);
}

static void expect_sites(const char *near, const char *apart)
{
	const cpu_set_t cpus = tenant_layout_cpus(&layout, layout.near_count);
	char *texts[] = { cpu_list_text(&cpus), cpu_list_text(&layout.sites[layout.apart].cpus) };

	cr_expect_str_eq(texts[0], near);
	cr_expect_str_eq(texts[1], apart);
	free(texts[0]);
	free(texts[1]);
}

Test(tenant_layout, a_pinned_tenant_is_met_as_closely_as_asked_and_no_closer)
{
	host = imagined_host(TWO_CACHES);
	cr_assert_eq(choose(SHARING_CACHE, tenant("0,2", 0, 2), false), 0);
	expect_sites("4,6", "8,10");
	cr_assert_eq(choose(SHARING_CORE, tenant("0,2", 2, 2), false), 0);
	expect_sites("3", "4");
	cr_assert_eq(choose(SHARING_CPU, tenant("0,2", 0, 2), false), 0);
	expect_sites("0,2", "4");
	cr_expect_eq(layout.width, 1);
}

Test(tenant_layout, a_free_tenant_keeps_the_cores_that_it_needs)
{
	host = imagined_host(TWO_CACHES);
	cr_assert_eq(choose(SHARING_CACHE, tenant("0-15", 8, 2.1), false), 0);
	expect_sites("10,12", "0,2");
	cr_expect_neq(choose(SHARING_CACHE, tenant("0-15", 8, 4), true), 0);
	cr_expect_neq(choose(SHARING_CPU, tenant("0-15", 8, 1), true), 0, "too many CPUs");
}

Test(tenant_layout, with_no_place_apart_the_tenant_must_be_paused)
{
	host = imagined_host(ONE_CACHE);
	cr_expect_neq(choose(SHARING_CACHE, tenant("1", 1, 1), false), 0);
	cr_expect_eq(choose(SHARING_CACHE, tenant("1", 1, 1), true), 0);
	cr_expect_neq(choose(SHARING_CPU, tenant("0-3", 0, 4), false), 0);
	cr_assert_eq(choose(SHARING_CPU, tenant("0-3", 0, 3), false), 0);
	expect_sites("0-3", "1");
	cr_expect_eq(layout.count, 4, "the group apart is one of the near ones");
}

Test(tenant_layout, a_pair_must_be_able_to_share)
{
	host = imagined_host(TWO_CACHES);

	const struct running_tenant a = tenant("0", 0, 1), near = tenant("2", 2, 1),
				    far = tenant("8", 8, 1);

	cr_expect_eq(tenant_layout_check_pair(&host, SHARING_CPU, &a, &a, ERROR), 0);
	cr_expect_neq(tenant_layout_check_pair(&host, SHARING_CACHE, &a, &a, ERROR), 0);
	cr_expect_eq(tenant_layout_check_pair(&host, SHARING_CACHE, &a, &near, ERROR), 0);
	cr_expect_neq(tenant_layout_check_pair(&host, SHARING_CORE, &a, &near, ERROR), 0);
	cr_expect_neq(tenant_layout_check_pair(&host, SHARING_CACHE, &a, &far, ERROR), 0);
}
