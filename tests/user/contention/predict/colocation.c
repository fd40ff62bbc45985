/* Expected degradations are the scripts' CPIs over the cost alone, by hand. */
#include "user/contention/predict/colocation.h"

#include "tests/user/analysis/blame/stage.h"
#include "user/base/clock.h"
#include "user/base/error.h"
#include "user/base/memory.h"

static struct profile_set set;

static void release(void)
{
	profile_set_release(&set);
}

TestSuite(colocation, .fini = release);

/* Each actor gets a profile with a cost alone of 1. */
static void profile_actors(const char *sharing)
{
	static const char *const names[] = { "victim", "rival", "bystander" };

	for (size_t i = 0; i < COUNT_OF(names); i++) {
		struct profile *const profile =
			profile_new(names[i], &(struct conditions){ "cpi", NULL, sharing });

		profile->cost_alone = 1;
		*APPEND(set.profiles, set.profile_count) = profile;
	}
}

static int observe(script *play)
{
	struct colocation_source source = { .path = scratch_path("trace"), .victims = "victim" };
	struct trace_writer *writer;
	int err;

	cr_assert_eq(trace_create(source.path, &stage_header, true, &writer, ERROR), 0);
	for (int tick = 0; tick < 20; tick++)
		cr_assert_eq(trace_append(writer, stage_interval(play, tick), ERROR), 0);
	cr_assert_eq(trace_finish(writer, ERROR), 0);
	cr_assert_eq(trace_open(source.path, &source.reader, ERROR), 0);
	err = colocation_observe(&source, &(struct features_options){ 0 }, &set, ERROR);
	trace_close(source.reader);
	return err;
}

static void expect_only(script *play, const char *aggressor, double pd)
{
	cr_assert_eq(observe(play), 0);
	cr_assert_eq(set.pair_count, 1);
	cr_expect_str_eq(set.pairs[0].pair.aggressor, aggressor);
	cr_expect_float_eq(set.pairs[0].pair.pd.value, pd, 1e-6);
	profile_set_drop_pairs(&set);
}

static void side_by_side(int tick __attribute__((unused)), struct part parts[ACTORS])
{
	parts[VICTIM] = (struct part){ .cpus = 0.5, .cpi = 1.5, .places = 1 };
	parts[RIVAL] = (struct part){ .cpus = 0.5, .cpi = 1, .places = 1 };
	parts[BYSTANDER] = (struct part){ .cpus = 1, .cpi = 1, .places = 2 };
}

static void far_bystander(int tick, struct part parts[ACTORS])
{
	side_by_side(tick, parts);
	parts[BYSTANDER].places = 4;
}

static void idle_bystander(int tick, struct part parts[ACTORS])
{
	side_by_side(tick, parts);
	parts[BYSTANDER].cpus = 0.01;
}

static void alone_at_first(int tick, struct part parts[ACTORS])
{
	if (tick < 10)
		parts[VICTIM] = (struct part){ .cpus = 1, .cpi = 1.2 };
	else
		far_bystander(tick, parts);
}

static void victim_changes(int tick, struct part parts[ACTORS])
{
	far_bystander(tick, parts);
	parts[VICTIM].cpi = tick < 10 ? 7 : 1.5;
}

Test(colocation, neighbours_ran_under_the_victims_cache)
{
	profile_actors("cache");
	expect_only(side_by_side, "bystander,rival", 0.5);
	expect_only(far_bystander, "rival", 0.5);
	expect_only(idle_bystander, "rival", 0.5);
}

Test(colocation, profiles_of_a_shared_cpu_count_only_that)
{
	profile_actors("cpu");
	expect_only(side_by_side, "rival", 0.5);
}

Test(colocation, a_shared_core_does_not_show)
{
	profile_actors("core");
	cr_expect_eq(observe(side_by_side), -ENOTSUP);
}

Test(colocation, sharings_do_not_mix)
{
	profile_actors("cpu");
	profile_actors("cache");
	cr_expect_eq(observe(side_by_side), -EINVAL);
	expect_message("choose with --sharing");
}

Test(colocation, time_alone_comes_before_the_profile)
{
	profile_actors("cache");
	expect_only(alone_at_first, "rival", 0.25);
}

Test(colocation, a_new_profile_does_not_describe_the_past)
{
	profile_actors("cache");
	set.profiles[VICTIM]->saved_at = stage_interval(victim_changes, 10)->start_ns / NS_PER_S;
	expect_only(victim_changes, "rival", 0.5);
}
