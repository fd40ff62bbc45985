/* Each scene has one cause by construction. Expected values are by hand, from the scenes. */
#include "user/analysis/blame/judge.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "tests/support/support.h"
#include "user/base/clock.h"

#define MB 1e6

enum {
	WEB,
	BATCH,
	BACKUP,
	TENANTS
};

/* What a tenant does in an interval, for each second. With nothing set, it has no sample. */
struct act {
	double cpus, held_by[TENANTS], quota, longest_ms;
	double io_stall, requests, bytes, memory_stall, memory, refaults;
	const char *device;
	struct limit limit;
	uint32_t restarts;
	uint64_t places;
};

typedef void scene(int tick, struct act acts[TENANTS]);

static struct cpu_place cpus[] = { { .place = 0 }, { .place = 1 } };
static const struct trace_header header = { .cpus = cpus, .cpu_count = 2 };

static const int64_t interval_ns = NS_PER_S;
static bool version_1;
static struct judge *judge;
static struct blame *blames;
static size_t blame_count;
static uint64_t seed;

static void tear_down(void)
{
	blames_free(blames, blame_count);
	judge_free(judge);
}

TestSuite(judge, .fini = tear_down);

static uint32_t id_of(const struct act acts[TENANTS], size_t i)
{
	return 1 + i + TENANTS * acts[i].restarts;
}

static int64_t per_interval(double rate)
{
	return llround(rate * (double)interval_ns / NS_PER_S);
}

static void fill(struct sample *sample, struct act acts[TENANTS], size_t i,
		 struct device_io *device)
{
	struct act *const act = &acts[i];
	int64_t *const counts = sample->counts;

	counts[COUNT_CPU_NS] = per_interval(act->cpus * NS_PER_S);
	counts[COUNT_THROTTLED_NS] = per_interval(act->quota * NS_PER_S);
	counts[COUNT_WAIT_NS] = counts[COUNT_QUOTA_WAIT_NS] = counts[COUNT_THROTTLED_NS];
	for (size_t j = 0; j < TENANTS; j++) {
		const int64_t ns = per_interval(act->held_by[j] * NS_PER_S);

		counts[COUNT_WAIT_NS] += ns;
		counts[COUNT_NEIGHBOUR_WAIT_NS] += j == i ? 0 : ns;
		if (ns && !version_1)
			sample->holders[sample->holder_count++] =
				(struct holder){ id_of(acts, j), ns };
	}
	counts[COUNT_LONGEST_WAIT_NS] = llround((act->longest_ms ?: 3) * NS_PER_MS);
	counts[COUNT_IO_PRESSURE_NS] = per_interval(act->io_stall * NS_PER_S);
	counts[COUNT_MEMORY_PRESSURE_NS] = per_interval(act->memory_stall * NS_PER_S);
	counts[COUNT_SWITCHES] = counts[COUNT_IO_REQUESTS] = per_interval(act->requests);
	counts[COUNT_READ_BYTES] = per_interval(act->bytes);
	counts[COUNT_REFAULTS] = per_interval(act->refaults);
	counts[COUNT_MEMORY_BYTES] = llround(act->memory);
	for (enum count kind = COUNT_LONGEST_WAIT_NS; version_1 && kind < COUNT_EVENT; kind++)
		counts[kind] = UNKNOWN;
	snprintf(device->name, sizeof(device->name), "%s", act->device ?: "sda");
	sample->devices = device;
	sample->device_count = act->requests && !version_1;
	sample->limits = &act->limit;
	sample->limit_count = act->limit.file && !version_1;
	sample->places = act->places ?: 1;
}

static void add(scene *play, int tick)
{
	static char *const names[] = { "web", "batch", "backup" };
	struct act acts[TENANTS] = { 0 };
	struct tenant tenants[TENANTS];
	struct device_io devices[TENANTS] = { 0 };
	struct sample samples[TENANTS] = { 0 };
	struct interval interval = { tick * interval_ns, interval_ns, .samples = samples };

	play(tick, acts);
	for (size_t i = 0; i < TENANTS; i++) {
		tenants[i] =
			(struct tenant){ id_of(acts, i), .name = names[i], .cgroup = names[i] };
		if (!acts[i].cpus && !acts[i].io_stall && !acts[i].memory_stall)
			continue;
		samples[interval.sample_count].tenant = &tenants[i];
		fill(&samples[interval.sample_count++], acts, i, &devices[i]);
	}
	samples_sort(samples, interval.sample_count);
	judge_add(judge, &interval);
}

static const struct blame *judge_tenant(const char *name, scene *play, int ticks)
{
	tear_down();
	judge = judge_new(&header, NULL, JUDGE_ALL);
	for (int tick = 0; tick < ticks; tick++)
		add(play, tick);
	blames = judge_all(judge, name, &blame_count);
	cr_assert_eq(blame_count, 1);
	return blames;
}

/* "verdict harm culprit-or-limit", with only as much as applies. */
static const char *said(const struct blame *blame)
{
	static char text[200];
	const struct tenant *const culprit = blame_culprit(blame);
	const char *const cause = culprit ? culprit->name : blame->sum.limit.cgroup;

	snprintf(text, sizeof(text), "%s %s%s%s", verdict_name(blame->verdict),
		 harm_specs[blame->sum.harm].name, cause ? " " : "", cause ?: "");
	return blame->verdict ? text : "unharmed";
}

#define expect_verdict(play, words) cr_expect_str_eq(said(judge_tenant("web", play, 60)), words)

static struct act steady_acts[TENANTS];

static void steady(int tick, struct act acts[TENANTS])
{
	(void)tick;
	memcpy(acts, steady_acts, sizeof(steady_acts));
}

#define expect_steady(words, ...)                                                                  \
	do {                                                                                       \
		memcpy(steady_acts, (struct act[TENANTS]){ __VA_ARGS__ }, sizeof(steady_acts));    \
		expect_verdict(steady, words);                                                     \
	} while (0)

Test(judge, a_wait_is_shared_out_among_its_holders)
{
	expect_steady("neighbour wait backup", { .cpus = 0.2, .held_by = { 0, 0.2, 0.6 } },
		      { .cpus = 0.6 }, { .cpus = 0.2 });
	cr_assert_eq(episode_culprits(&blames->sum), 2);
	cr_expect_float_eq(episode_share(&blames->sum, &blames->sum.suspects[0]), 0.75, 1e-6);
	cr_expect_float_eq(episode_share(&blames->sum, &blames->sum.suspects[1]), 0.25, 1e-6);
	cr_expect_float_eq(episode_size(&blames->sum).value, 0.8, 1e-6);
	cr_expect_eq(blames->episode_count, 1);
}

Test(judge, version_1_blames_who_ran_on_the_same_cpus)
{
	version_1 = true;
	expect_steady("neighbour wait batch", { .cpus = 0.5, .held_by = { 0, 0.5 } },
		      { .cpus = 0.5 }, { .cpus = 1, .places = 2 });
	cr_expect_eq(blames->sum.proof, PROOF_PRESENCE);
	cr_expect_eq(blames->sum.suspect_count, 1);
	expect_steady("own-limit throttling", { .cpus = 0.2, .quota = 0.8 }, { .cpus = 0.8 });
	expect_steady("unclear queueing", { .cpus = 0.95, .held_by = { 3 } }, { .cpus = 0.05 });
}

Test(judge, a_short_wait_is_no_harm_however_little_the_tenant_runs)
{
	expect_steady("unharmed", { .cpus = 1e-4, .held_by = { 0, 0.006 } }, { .cpus = 1 });
	expect_steady("unharmed", { .cpus = 0.02, .held_by = { 0, 0.03 }, .longest_ms = 0.2 },
		      { .cpus = 0.03 });
	expect_steady("neighbour wait batch",
		      { .cpus = 0.02, .held_by = { 0, 0.006 }, .requests = 300 }, { .cpus = 0.98 });
	expect_steady("neighbour wait batch", { .cpus = 0.02, .held_by = { 0, 0.15 } },
		      { .cpus = 0.98 });
}

Test(judge, a_quota_and_its_own_threads_are_nobodys_fault)
{
	expect_steady("own-limit throttling /a.slice",
		      { .cpus = 0.2,
			.quota = 0.7,
			.held_by = { 0, 0.1 },
			.limit = { "/a.slice", "cpu.max", "20000 100000" } },
		      { .cpus = 0.8 });
	cr_expect_str_eq(blames->sum.limit.value, "20000 100000");
	expect_steady("unclear queueing", { .cpus = 0.9, .held_by = { 3, 0.1 } }, { .cpus = 0.1 });
}

static double outage_ms;

static void once(int tick, struct act acts[TENANTS])
{
	acts[WEB].cpus = 0.02;
	if (tick != 30)
		return;
	acts[WEB].held_by[BATCH] = acts[BATCH].cpus = 0.655;
	acts[WEB].longest_ms = outage_ms;
}

Test(judge, one_bad_interval_counts_only_if_the_tenant_stood_still)
{
	outage_ms = 655;
	expect_verdict(once, "neighbour wait batch");
	cr_expect_eq(blames->episodes[0].from_ns, 30 * NS_PER_S);
	cr_expect_eq(blames->episodes[0].to_ns, 31 * NS_PER_S);
	outage_ms = 4;
	expect_verdict(once, "unharmed");
}

static void restarting(int tick, struct act acts[TENANTS])
{
	acts[WEB] = (struct act){ .cpus = 0.5, .held_by = { 0, 0.4, 0.1 } };
	acts[BATCH] = (struct act){ .cpus = 0.4, .restarts = tick / 2 };
	acts[BACKUP].cpus = 0.1;
}

Test(judge, a_unit_that_restarts_is_one_suspect)
{
	cr_expect_str_eq(said(judge_tenant("web", restarting, 400)), "neighbour wait batch");
	cr_expect_eq(blames->sum.suspect_count, 2);
	cr_expect_float_eq(episode_share(&blames->sum, blames->sum.suspects), 0.8, 1e-6);
	cr_expect_eq(blames->episode_count, 1);
}

/* batch from 10 to 40, with one interval of backup's in it; backup until 60; and batch again from
 * 300 to 310, after web has slept for longer than the history. */
static void turns(int tick, struct act acts[TENANTS])
{
	const size_t holder = tick == 20 || (tick >= 40 && tick < 60) ? BACKUP : BATCH;

	acts[WEB].cpus = tick < 100 || tick >= 290 ? 0.5 : 0;
	if ((tick >= 10 && tick < 60) || (tick >= 300 && tick < 310))
		acts[WEB].held_by[holder] = acts[holder].cpus = 0.5;
}

Test(judge, an_episode_has_one_cause)
{
	static const struct {
		int64_t from, to;
		const char *culprit;
	} expected[] = { { 10, 40, "batch" }, { 40, 60, "backup" }, { 300, 310, "batch" } };

	cr_assert_eq(judge_tenant("web", turns, 500)->episode_count, 3);
	for (size_t i = 0; i < 3; i++) {
		cr_expect_eq(blames->episodes[i].from_ns, expected[i].from * NS_PER_S);
		cr_expect_eq(blames->episodes[i].to_ns, expected[i].to * NS_PER_S);
		cr_expect_str_eq(blames->episodes[i].suspects->tenant.name, expected[i].culprit);
	}
	cr_expect_eq(blames->sum.intervals, 60);
	cr_expect_eq(blames->intervals, 310);
	cr_expect_eq(blames->episodes[0].suspects->cpus_before, 0);
}

Test(judge, the_present_verdict_follows_the_open_episode)
{
	judge = judge_new(&header, NULL, JUDGE_PRESENT);
	for (int tick = 0; tick < 100; tick++) {
		struct blame blame;

		add(turns, tick);
		blame = judge_present(judge, history_timeline(judge_history(judge), 1));
		cr_expect_str_eq(said(&blame),
				 tick < 12 || tick >= 70 ? "unharmed"
				 : tick < 42             ? "neighbour wait batch"
							 : "neighbour wait backup",
				 "at %d: %s", tick, said(&blame));
		blame_release(&blame);
	}
}

/* A log that syncs 4 kB in 1 ms, until a writer of 500 MB/s comes; it then takes 20 ms. */
#define LOG_ALONE                                                                                  \
	{                                                                                          \
		.cpus = 0.05, .io_stall = 0.68, .requests = 680, .bytes = 2.8 * MB                 \
	}
#define LOG_BEHIND                                                                                 \
	{                                                                                          \
		.cpus = 0.005, .io_stall = 1, .requests = 50, .bytes = 0.2 * MB                    \
	}
#define WRITER(disk)                                                                               \
	{                                                                                          \
		.cpus = 0.1, .io_stall = 1, .requests = 500, .bytes = 500 * MB, .device = (disk)   \
	}

static void writer_comes(int tick, struct act acts[TENANTS])
{
	acts[WEB] = tick < 30 ? (struct act)LOG_ALONE : (struct act)LOG_BEHIND;
	if (tick >= 30)
		acts[BATCH] = (struct act)WRITER("sda");
}

Test(judge, io_is_harm_only_behind_a_neighbour_on_the_same_disk)
{
	expect_steady("unharmed", LOG_ALONE);
	expect_steady("unharmed", WRITER("sda"), LOG_BEHIND);
	expect_steady("unharmed", LOG_BEHIND, WRITER("sdb"));
	expect_steady("neighbour io batch", LOG_BEHIND, WRITER("sda"));
	expect_verdict(writer_comes, "neighbour io batch");
	cr_expect_eq(blames->episodes[0].from_ns, 30 * NS_PER_S);
}

Test(judge, a_stalled_tenant_is_never_unharmed)
{
	for (int version = 2; version; version--) {
		version_1 = version == 1;
		expect_steady("unclear io", { .io_stall = 1 });
		expect_steady("unclear memory", { .memory_stall = 0.5, .memory = 100 * MB });
	}
}

Test(judge, only_a_limit_that_is_reached_is_the_cause)
{
	const struct limit io = { "web", "io.max",
				  "8:0 rbps=1000000 wbps=max riops=max wiops=max" };
	const struct limit high = { "web", "memory.high", "100000000" };

	expect_steady("own-limit io web",
		      { .io_stall = 0.9, .requests = 250, .bytes = MB, .limit = io });
	expect_steady("unharmed",
		      { .io_stall = 0.3, .requests = 50, .bytes = 0.2 * MB, .limit = io });
	expect_steady("own-limit memory web",
		      { .memory_stall = 0.9, .memory = 101 * MB, .limit = high },
		      { .cpus = 0.3, .bytes = 300 * MB, .memory = 900 * MB });
	expect_steady("unclear memory", { .memory_stall = 0.9, .memory = 20 * MB, .limit = high });
}

Test(judge, refaults_are_the_fault_of_who_takes_the_page_cache)
{
	const struct act rereading = { .cpus = 0.1,
				       .io_stall = 0.6,
				       .requests = 1000,
				       .bytes = 4.096 * MB,
				       .refaults = 1000,
				       .memory = 50 * MB };

	expect_steady("neighbour memory batch", rereading,
		      { .cpus = 0.3,
			.bytes = 300 * MB,
			.memory = 900 * MB,
			.requests = 300,
			.device = "sdb" },
		      { .cpus = 0.3, .memory = 4000 * MB });
	cr_expect_eq(blames->sum.suspect_count, 1);
	expect_steady("unharmed", rereading, { .cpus = 0.3, .memory = 4000 * MB });
}

static double held_seconds[TENANTS];

/* Spells of 5 s, some long after the one before, each shared at random. */
static void spells(int tick, struct act acts[TENANTS])
{
	acts[WEB].cpus = 0.3;
	if (tick / 5 % 4 != 1 && tick / 5 % 28 != 3)
		return;
	for (size_t i = BATCH; i < TENANTS; i++) {
		acts[WEB].held_by[i] = acts[i].cpus = 0.1 + (double)draw(&seed, 250) / 1000;
		held_seconds[i] += acts[i].cpus;
	}
}

Test(judge, episodes_and_suspects_add_up_to_the_time_lost)
{
	for (seed = 1; seed < 4; seed++) {
		const uint64_t first = seed;
		double listed = 0;

		memset(held_seconds, 0, sizeof(held_seconds));
		judge_tenant("web", spells, 1000);
		for (size_t i = 0; i < blames->episode_count; i++)
			listed += blames->episodes[i].lost_seconds;
		cr_expect_float_eq(listed, held_seconds[BATCH] + held_seconds[BACKUP], 1e-3);
		for (size_t i = 0; i < 2; i++)
			cr_expect_float_eq(blames->sum.suspects[i].lost_seconds,
					   held_seconds[blames->sum.suspects[i].tenant.id - 1],
					   1e-3);
		seed = first;
	}
}

Test(judge, the_present_keeps_few_episodes_and_counts_the_rest)
{
	const size_t all = judge_tenant("web", spells, 1000)->episode_count;
	struct blame blame;

	judge_free(judge);
	judge = judge_new(&header, NULL, JUDGE_PRESENT);
	for (int tick = 0; tick < 1000; tick++)
		add(spells, tick);
	blame = judge_present(judge, history_timeline(judge_history(judge), 1));
	cr_expect_leq(blame.episode_count, 17);
	cr_expect_eq(blame.episode_count + blame.episodes_omitted, all);
	blame_release(&blame);
}
