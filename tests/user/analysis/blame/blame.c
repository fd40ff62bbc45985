/* Each script has one cause by construction. Expected values are by hand, from the scripts. */
#include <math.h>
#include <stdlib.h>

#include "tests/user/analysis/blame/stage.h"

#define CPU(number) (1u << (number))
#define TICKS 60

static struct trace_reader *reader;
static uint64_t seed;

static void close_trace(void)
{
	trace_close(reader);
	reader = NULL;
}

TestSuite(blame, .fini = close_trace);

static struct blame judge_trace(script *play, int ticks, const struct baselines *baselines)
{
	const char *const path = scratch_path("trace");
	struct trace_writer *writer;
	struct blame *blames, first;
	size_t count;

	close_trace();
	cr_assert_eq(trace_create(path, &stage_header, true, &writer, ERROR), 0);
	for (int tick = 0; tick < ticks; tick++)
		cr_assert_eq(trace_append(writer, stage_interval(play, tick), ERROR), 0);
	cr_assert_eq(trace_finish(writer, ERROR), 0);
	cr_assert_eq(trace_open(path, &reader, ERROR), 0);
	cr_assert_eq(blame_trace(reader, trace_span(reader), baselines, "victim", &blames, &count,
				 ERROR),
		     0);
	cr_assert_eq(count, 1);
	first = blames[0];
	free(blames);
	return first;
}

/* Judges the victim both live and from a trace. Wherever there is a culprit, it is the rival. */
static struct blame expect(script *play, const struct baselines *baselines, enum verdict verdict,
			   const char *words)
{
	const uint64_t first_seed = seed;
	struct observer *const observer = stage_observe(play, TICKS, baselines);
	struct blame blames[2] = { observer_blame(observer, stage_state(observer, VICTIM)) };

	seed = first_seed;
	blames[1] = judge_trace(play, TICKS, baselines);
	for (size_t i = 0; i < 2; i++) {
		char *const text = blame_text(&blames[i]);

		cr_expect_eq(blames[i].verdict, verdict, "%s", text);
		cr_expect(strstr(text, words), "%s", text);
		if (blames[i].verdict == VERDICT_NEIGHBOUR)
			cr_expect_str_eq(blames[i].suspects[0].tenant->name, "rival");
		free(text);
	}
	observer_free(observer);
	return blames[1];
}

static bool on(int tick)
{
	return tick / 5 % 3 == 1;
}

/* The bystander keeps the same time and is busier, but on another CPU. */
static void shared_cpu(int tick, struct part parts[ACTORS])
{
	parts[VICTIM] = (struct part){ .cpus = on(tick) ? 0.5 : 1, .wait = on(tick) ? 0.5 : 0 };
	parts[RIVAL].cpus = on(tick) ? 0.5 : 0;
	parts[BYSTANDER] = (struct part){ .cpus = on(tick), .places = CPU(1) };
}

Test(blame, wait_is_blamed_only_on_who_shared_a_cpu)
{
	const struct blame blame =
		expect(shared_cpu, NULL, VERDICT_NEIGHBOUR,
		       "waited 100% as long as it ran in 20 of 60 intervals; rival "
		       "shared a CPU and used 0.50 CPUs then, 0.00 otherwise");

	cr_expect_eq(blame.suspect_count, 1);
	cr_expect_float_eq(blame.suspects[0].score, 1, 1e-6);
	cr_expect(isnan(blame.degradation));
}

static void shared_cache(int tick, struct part parts[ACTORS])
{
	parts[VICTIM] = (struct part){ .cpus = 1, .cpi = on(tick) ? 3 : 2 };
	parts[RIVAL] = (struct part){ .cpus = on(tick), .places = CPU(1) };
	parts[BYSTANDER] = (struct part){ .cpus = 2 * on(tick), .places = CPU(2) | CPU(3) };
}

Test(blame, degradation_is_blamed_only_on_who_shared_a_cache)
{
	cr_expect_eq(expect(shared_cache, NULL, VERDICT_NEIGHBOUR,
			    "by 50% against its learned baseline in 20 of 60 intervals; rival "
			    "shared a cache")
			     .suspect_count,
		     1);
}

static void throughout(int tick, struct part parts[ACTORS])
{
	parts[VICTIM] = (struct part){ .cpus = 0.45, .wait = 0.55 };
	parts[RIVAL].cpus = 0.45;
	parts[BYSTANDER].cpus = on(tick) ? 0.1 : 0.05;
}

Test(blame, names_a_rival_that_never_stops)
{
	cr_expect(expect(throughout, NULL, VERDICT_NEIGHBOUR, "60 of 60").suspects[0].steady);
	cr_expect_eq(judge_trace(throughout, 2, NULL).verdict, VERDICT_UNCLEAR);
}

static void cache_throughout(int tick, struct part parts[ACTORS])
{
	(void)tick;
	parts[VICTIM] = (struct part){ .cpus = 1, .cpi = 3 };
	parts[RIVAL] = (struct part){ .cpus = 1, .places = CPU(1) };
}

Test(blame, a_rival_that_never_leaves_the_cache_takes_a_baseline)
{
	struct baselines *const baselines = baselines_new();

	cr_expect_eq(expect(cache_throughout, NULL, VERDICT_UNHARMED, "").baseline, BASELINE_NONE);
	baselines_add(baselines, "victim", (struct baseline){ BASELINE_PROFILE, 2 });
	expect(cache_throughout, baselines, VERDICT_NEIGHBOUR, "50% against its profile baseline");
	baselines_free(baselines);
}

/* Four threads wait out the quota, while a rival uses the time that it leaves. */
static void quota(int tick, struct part parts[ACTORS])
{
	(void)tick;
	parts[VICTIM] = (struct part){ .cpus = 0.2, .wait = 3.8, .throttled = 0.6 };
	parts[RIVAL].cpus = 0.8;
}

Test(blame, a_quota_is_not_the_fault_of_who_uses_the_rest)
{
	expect(quota, NULL, VERDICT_OWN_LIMIT,
	       "60% of the time in 60 of 60 intervals; the cause is its own CPU limit");
}

static void own_threads(int tick, struct part parts[ACTORS])
{
	parts[VICTIM] = (struct part){ .cpus = 0.9, .wait = on(tick) ? 3.1 : 0.1 };
	parts[RIVAL].cpus = on(tick) ? 0.1 : 0.05;
}

Test(blame, threads_that_queue_behind_each_other_accuse_nobody)
{
	expect(own_threads, NULL, VERDICT_UNCLEAR, "its own threads queue or not all tenants");
}

static void own_phases(int tick, struct part parts[ACTORS])
{
	parts[VICTIM] = (struct part){ .cpus = 1, .cpi = on(tick) ? 3 : 1 };
	parts[RIVAL] = (struct part){ .cpus = tick > 2, .places = CPU(1) };
}

Test(blame, phases_accuse_nobody)
{
	struct baselines *const baselines = baselines_new();

	expect(own_phases, NULL, VERDICT_UNHARMED, "no slowdown");
	baselines_add(baselines, "victim", (struct baseline){ BASELINE_TRACE, 1 });
	expect(own_phases, baselines, VERDICT_UNCLEAR, "no clear culprit");
	baselines_free(baselines);
}

static double sensitivity;

static void tosses(int tick, struct part parts[ACTORS])
{
	(void)tick;
	parts[RIVAL] = (struct part){ .cpus = draw(&seed, 2), .places = CPU(1) };
	parts[BYSTANDER] = (struct part){ .cpus = draw(&seed, 2), .places = CPU(0) | CPU(1) };
	parts[VICTIM] = (struct part){
		.cpus = 1, .cpi = 0.9 + draw(&seed, 300) / 1000.0 + sensitivity * parts[RIVAL].cpus
	};
}

Test(blame, tells_a_cause_from_chance)
{
	struct baselines *const baselines = baselines_new();

	baselines_add(baselines, "victim", (struct baseline){ BASELINE_TRACE, 1 });
	for (int run = 0; run < 20; run++) {
		seed = run + 1;
		sensitivity = run % 2 * 0.4;
		expect(tosses, baselines, run % 2 ? VERDICT_NEIGHBOUR : VERDICT_UNCLEAR,
		       "degraded");
	}
	baselines_free(baselines);
}

static int rival_leaves;

/* From the 50th interval the victim waits, for good. The bystander was as busy as the rival all
 * along, so that presence cannot tell them apart. */
static void for_good(int tick, struct part parts[ACTORS])
{
	const double noise = draw(&seed, 20) / 1000.0;

	parts[VICTIM] = (struct part){ .cpus = 0.5, .wait = tick < 50 ? noise : 0.4 + noise };
	parts[RIVAL].cpus = tick >= 50 && tick < rival_leaves ? 0.5 : 0;
	parts[BYSTANDER] = (struct part){ .cpus = 0.5, .places = CPU(0) | CPU(1) };
	parts[VICTIM].places = parts[RIVAL].places = parts[BYSTANDER].places;
}

Test(blame, a_culprit_is_remembered_while_the_harm_lasts)
{
	struct observer *const observer = observer_new(&stage_header, NULL);
	char *text = NULL;

	rival_leaves = 1000;
	for (int tick = 0; tick < rival_leaves; tick++) {
		struct blame blame;

		observer_add(observer, stage_interval(for_good, tick));
		if (tick < 55)
			continue;
		blame = observer_blame(observer, stage_state(observer, VICTIM));
		cr_assert_eq(blame.verdict, VERDICT_NEIGHBOUR, "at %d", tick);
		cr_assert_str_eq(blame.suspects[0].tenant->name, "rival");
		free(text);
		text = blame_text(&blame);
	}
	cr_expect(strstr(text, "120 of 120 intervals; rival shared a CPU and used 0.50 CPUs then, "
			       "0.00 before the harm began"),
		  "%s", text);
	free(text);
	observer_free(observer);
}

Test(blame, a_culprit_is_cleared_if_the_harm_goes_on_without_it)
{
	struct observer *observer;
	struct blame blame;

	rival_leaves = 300;
	observer = stage_observe(for_good, rival_leaves + OBSERVER_WINDOW / 2 + 1, NULL);
	blame = observer_blame(observer, stage_state(observer, VICTIM));
	cr_expect_eq(blame.bad_intervals, OBSERVER_WINDOW);
	cr_expect_str_neq(blame.suspects[0].tenant->name, "rival");
	observer_free(observer);
}

/* The rival leaves long after the first window, and is forgotten long before the end. */
static void long_ago(int tick, struct part parts[ACTORS])
{
	parts[VICTIM] = (struct part){ .cpus = 1, .cpi = tick < 360 ? 3 : 2 };
	parts[RIVAL] = (struct part){ .cpus = tick < 360, .places = CPU(1) };
	parts[BYSTANDER] = (struct part){ .cpus = 0.1 * on(tick), .places = CPU(1) };
}

Test(blame, a_long_trace_is_judged_as_a_whole)
{
	const struct blame blame = judge_trace(long_ago, 1000, NULL);

	cr_assert_eq(blame.verdict, VERDICT_NEIGHBOUR);
	cr_expect_str_eq(blame.suspects[0].tenant->name, "rival");
	cr_expect_eq(blame.intervals, 1000);
	cr_expect_eq(blame.bad_intervals, 360);
	cr_expect_float_eq(blame.degradation, 0.5, 1e-6);
}
