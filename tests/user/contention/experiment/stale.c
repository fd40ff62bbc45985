/* Expected names are by the rule that a profile which others go by is never rewritten. */
#include "user/contention/experiment/stale.h"

#include "tests/support/support.h"

static const struct tenant web = { .id = 1, .name = "web-1" }, unknown = { .id = 2, .name = "db" };
static const struct drifter drifters[] = { { &web, 0.3 }, { &unknown, 0.5 } };
static struct stale_list list = { drifters, 2, "a host", .sharing = SHARING_DEFAULT };
static struct store *store;

static void begin(void)
{
	cr_assert_eq(store_open_memory(&store, ERROR), 0);
}

static void end(void)
{
	stale_release(&list);
	store_close(store);
}

TestSuite(stale, .init = begin, .fini = end);

static void save(const char *metric, const char *host_type, const char *sharing, unsigned width)
{
	struct profile *profile =
		profile_new("web", &(struct conditions){ metric, host_type, sharing });

	profile->width = width;
	profile_add_probe(profile, SENSITIVITY_PREFIX, "csr", (struct measurement){ 0.1, 0, 0.2 });
	cr_assert_eq(store_save_profile(store, profile, false, ERROR), 0);
	profile_free(profile);
}

static void find(const char *pattern, size_t expected)
{
	cr_assert_eq(store_map(store, pattern, "web", ERROR), 0);
	cr_assert_eq(stale_find(&list, store, ERROR), 0);
	cr_assert_eq(list.count, expected);
}

Test(stale, a_profile_of_one_tenant_keeps_its_name_sharing_and_width)
{
	save("cpi", "a host", "cache", 3);
	find("web-1", 1);
	cr_expect_eq(list.profiles[0].drifter, &drifters[0]);
	cr_expect_str_eq(list.profiles[0].name, "web");
	cr_expect_eq(list.profiles[0].sharing, SHARING_CACHE);
	cr_expect_eq(list.profiles[0].width, 3);
}

Test(stale, a_shared_profile_is_left_to_the_others)
{
	save("cpi", "a host", "cpu", 1);
	find("web-*", 1);
	cr_expect_str_eq(list.profiles[0].name, "web-1");
}

Test(stale, each_sharing_of_this_host_type_is_listed_once)
{
	save("cpi", "a host", "cpu", 1);
	save(metric_name(METRIC_CPU_TIME_PER_WORK), "a host", "cpu", 1);
	save("cpi", "a host", "core", 1);
	save("cpi", "another host", "cache", 1);
	find("web-1", 2);
}

Test(stale, a_named_sharing_leaves_out_the_others)
{
	save("cpi", "a host", "cpu", 1);
	save("cpi", "a host", "core", 1);
	list.sharing = SHARING_CORE;
	find("web-1", 1);
	cr_expect_eq(list.profiles[0].sharing, SHARING_CORE);
}
