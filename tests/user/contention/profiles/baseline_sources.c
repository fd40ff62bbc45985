#include "user/contention/profiles/baseline_sources.h"

#include "tests/support/support.h"
#include "user/contention/profiles/store.h"

static void save(struct store *store, const char *name, const char *metric, double cost)
{
	struct profile *const profile = profile_new(name, &(struct conditions){ .metric = metric });

	profile->cost_alone = cost;
	cr_assert_eq(store_save_profile(store, profile, false, ERROR), 0);
	profile_free(profile);
}

static struct baseline of(const struct baselines *baselines, char *name)
{
	return baselines_find(baselines, &(struct tenant){ .name = name });
}

Test(baseline_sources, a_tenant_gets_its_own_profile_of_the_metric_or_else_that_of_the_map)
{
	const struct baseline_sources sources = { .store = scratch_path("store.db") };
	const struct trace_header header = { .metric = METRIC_CPI };
	struct baselines *baselines;
	struct store *store;

	cr_assert_eq(store_open(sources.store, DATABASE_WRITE, &store, ERROR), 0);
	save(store, "web", "cpi", 2);
	save(store, "web-1", "cpi", 3);
	save(store, "web-2", "cpu-time-per-work", 4);
	cr_assert_eq(store_map(store, "web-*", "web", ERROR), 0);
	store_close(store);
	cr_assert_eq(baseline_sources_load(&sources, &header, NULL, &baselines, ERROR), 0);
	cr_expect_eq(of(baselines, "web-1").cost, 3);
	cr_expect_eq(of(baselines, "web-2").cost, 2);
	cr_expect_eq(of(baselines, "db").kind, BASELINE_NONE);
	baselines_free(baselines);
}
