/* A simulated host of plain files, whose tenants obey what is written there. web is protected, and
 * hog may be limited. Expected values are by hand, from the simulation's rules. */
#include "user/protect/protect.h"

#include <math.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "tests/support/support.h"
#include "user/base/clock.h"
#include "user/base/file.h"
#include "user/base/memory.h"

#define INTERVAL_NS (200 * NS_PER_MS)
#define TICKS_A_SECOND 5

static struct {
	bool shares_cpu;
	double web_wants;   /* CPUs. */
	double effect;      /* On web's cost, of a whole CPU of hog's. */
	double noise;       /* Of that cost, either way. */
	bool common_demand; /* Waves raise both web's cost and hog's demand. */
	bool hog_rests;
} host;

static struct cpu_place cpus[] = { { .place = 0 }, { .place = 1 } };
static struct trace_header header = { .cpus = cpus, .cpu_count = 2 };
static struct cgroup_mounts mounts;
static struct guardian guardian;
static struct protector *protector;
static unsigned actions[ACTION_KINDS], tick, limited_ticks;
static struct measurement kept_gain;
static double hog_cpus;
static uint64_t seed;

static void count_action(const struct action *action, void *context)
{
	(void)context;
	actions[action->kind]++;
	if (action->kind == ACTION_KEEP)
		kept_gain = action->gain;
}

static struct protect_options options = { .tenants = (const char *[]){ "web" },
					  .tenant_count = 1,
					  .may_limit = (const char *[]){ "*" },
					  .may_limit_count = 1,
					  .max_wait = 0.1,
					  .max_degradation = 0.1,
					  .floor = 0.1,
					  .report = count_action };

static double number_in(const char *file)
{
	char *const text = file_text("%s/hog/%s", mounts.v2, file);
	const double number = strtod(text, NULL);

	free(text);
	return number;
}

static bool is_untouched(void)
{
	return number_in("cpu.weight") == 100 && !number_in("cpu.idle") && !number_in("cpu.max");
}

static void set_up(void)
{
	needs_root();
	mounts.v2 = (char *)scratch_path("");
	mkdir(scratch_path("hog"), 0700);
	scratch_file("cgroup.controllers", "cpu io\n");
	scratch_file("hog/cpu.weight", "100\n");
	scratch_file("hog/cpu.idle", "0\n");
	scratch_file("hog/cpu.max", "max 100000\n");
	host.web_wants = 1;
	cr_assert_eq(guardian_start(NULL, &guardian, ERROR), 0);
}

static void tear_down(void)
{
	protector_close(protector, ERROR);
	guardian_finish(&guardian);
}

TestSuite(protect, .init = set_up, .fini = tear_down);

static void start(struct guardian *with)
{
	protector_close(protector, ERROR);
	memset(actions, 0, sizeof(actions));
	limited_ticks = 0;
	options.seed = ++seed;
	cr_assert_eq(protector_open(&options, &header, NULL, &mounts, with, &protector, ERROR), 0);
}

static int64_t ns_of(double share)
{
	return llround(share * INTERVAL_NS);
}

/* On one CPU, the two share by weight. A light web then waits for the hog ten times as long as it
 * runs, unless the hog is in the idle class. */
static void pass_interval(void)
{
	static const struct tenant web = { 1, .name = "web", .cgroup = "/web" };
	static const struct tenant hog = { 2, .name = "hog", .cgroup = "/hog" };
	const bool wave = host.common_demand && tick / 12 % 2;
	const double wants = host.hog_rests ? 0 : host.common_demand && !wave ? 0.3 : 1;
	const double quota = number_in("cpu.max") / 100000 ?: 1;
	const double weight = number_in("cpu.idle") ? 0.3 : number_in("cpu.weight");
	const double left = host.shares_cpu ? fmax(weight / (weight + 100), 1 - host.web_wants) : 1;
	const double got = hog_cpus = fmin(fmin(wants, quota), left);
	const double waited = !host.shares_cpu        ? 0
			      : host.web_wants == 1   ? got
			      : number_in("cpu.idle") ? 0
						      : 10 * host.web_wants * got;
	const double ran = fmin(host.web_wants, host.shares_cpu ? 1 - got : 1);
	const double cost = exp(host.effect * got + 0.4 * wave +
				host.noise * ((double)draw(&seed, 2001) / 1000 - 1));
	struct sample samples[] = {
		{ &web,
		  { [COUNT_CPU_NS] = ns_of(ran),
		    [COUNT_WAIT_NS] = ns_of(waited),
		    [COUNT_NEIGHBOUR_WAIT_NS] = ns_of(waited),
		    [COUNT_WORK] = llround(1e6 * ran / cost) },
		  .places = 1,
		  .holders = { { 2, ns_of(waited) } },
		  .holder_count = 1 },
		{ &hog,
		  { [COUNT_CPU_NS] = ns_of(got),
		    [COUNT_WAIT_NS] = ns_of(wants - got),
		    [COUNT_THROTTLED_NS] = ns_of(got == quota ? wants - got : 0),
		    [COUNT_WORK] = UNKNOWN },
		  .places = host.shares_cpu ? 1 : 2 },
	};

	limited_ticks += !is_untouched();
	protector_add(protector,
		      &(struct interval){ tick++ * INTERVAL_NS, INTERVAL_NS, .samples = samples,
					  .sample_count = wants ? 2 : 1 },
		      ERROR);
}

static void pass_seconds(unsigned seconds)
{
	for (unsigned i = 0; i < seconds * TICKS_A_SECOND; i++)
		pass_interval();
}

/* web waits for weight / 100 of its CPU time, and without a limit takes twice as long. */
Test(protect, a_weight_settles_just_within_the_target_and_ends_with_the_harm)
{
	host.shares_cpu = true;
	start(&guardian);
	pass_seconds(15);
	cr_expect_eq(actions[ACTION_KEEP], 1);
	cr_expect_float_eq(kept_gain.value, 2 / 1.06 - 1, 0.01);
	cr_expect(number_in("cpu.weight") >= 7 && number_in("cpu.weight") <= 10);
	memset(actions, 0, sizeof(actions));
	pass_seconds(600);
	cr_expect_eq(actions[ACTION_ADJUST] + actions[ACTION_TRY] + actions[ACTION_UNMET], 0);
	host.hog_rests = true;
	pass_seconds(11);
	cr_expect_eq(actions[ACTION_LIFT], 1);
	cr_expect(is_untouched());
}

Test(protect, a_light_victim_gets_the_idle_class_and_the_hog_all_spare_time)
{
	host.shares_cpu = true;
	host.web_wants = 0.03;
	start(&guardian);
	pass_seconds(15);
	cr_expect_eq(number_in("cpu.idle"), 1);
	cr_expect_float_eq(hog_cpus, 0.97, 1e-9);
}

/* The hog had half of the CPU. */
Test(protect, the_floor_outranks_the_target)
{
	host.shares_cpu = true;
	options.floor = 0.5;
	start(&guardian);
	for (int i = 0; i < 60 * TICKS_A_SECOND; i++) {
		pass_interval();
		cr_assert_geq(hog_cpus, 0.25);
	}
	cr_expect_lt(hog_cpus, 0.3);
	cr_expect_eq(actions[ACTION_UNMET], 1);
}

/* The target allows the hog log(1.1) / 0.4 = 0.24 CPUs. */
Test(protect, a_neighbour_that_never_rests_is_found_by_trial_and_gets_a_quota)
{
	header.metric = METRIC_CPU_TIME_PER_WORK;
	host.effect = 0.4;
	host.noise = 0.05;
	for (int run = 0; run < 10; run++) {
		start(&guardian);
		pass_seconds(30);
		cr_expect_eq(actions[ACTION_KEEP], 1);
		cr_expect_float_eq(kept_gain.value, expm1(0.4 * 0.9), 0.08);
		cr_expect(hog_cpus > 0.12 && hog_cpus <= 0.24, "%g", hog_cpus);
	}
	host.effect = 0;
	pass_seconds(60);
	cr_expect(is_untouched());
}

Test(protect, an_innocent_is_cleared_even_if_it_shares_the_victims_demand)
{
	header.metric = METRIC_CPU_TIME_PER_WORK;
	host.noise = 0.15;
	for (int run = 0; run < 40; run++) {
		host.common_demand = run % 2;
		start(&guardian);
		pass_seconds(60);
		cr_expect_eq(actions[ACTION_CLEAR], 1);
		cr_expect_eq(actions[ACTION_KEEP], 0);
		cr_expect_leq(limited_ticks, 10 * TICKS_A_SECOND);
	}
}

Test(protect, a_harm_that_keeps_returning_is_not_chased)
{
	host.shares_cpu = true;
	start(&guardian);
	for (int burst = 0; burst < 40; burst++) {
		host.hog_rests = burst % 2;
		pass_seconds(15);
	}
	cr_expect_leq(actions[ACTION_TRY], 2);
}

Test(protect, somebody_elses_value_wins_but_a_reload_is_outlasted)
{
	host.shares_cpu = true;
	start(&guardian);
	pass_seconds(15);
	scratch_file("hog/cpu.weight", "100\n");
	pass_seconds(15);
	cr_expect_leq(number_in("cpu.weight"), 10);
	scratch_file("hog/cpu.weight", "70\n");
	pass_seconds(600);
	start(&guardian);
	cr_expect_eq(number_in("cpu.weight"), 70);
	cr_expect_eq(number_in("cpu.max") + number_in("cpu.idle"), 0);
}

Test(protect, nothing_is_touched_in_a_dry_run_or_outside_the_list)
{
	host.shares_cpu = true;
	start(NULL);
	pass_seconds(60);
	cr_expect_eq(actions[ACTION_WOULD_TRY], 1);
	cr_expect_eq(limited_ticks, 0);
	options.may_limit = (const char *[]){ "batch" };
	start(&guardian);
	pass_seconds(60);
	cr_expect_eq(actions[ACTION_UNMET], 1);
	cr_expect_eq(limited_ticks, 0);
}

Test(protect, no_lever_loosens_a_limit)
{
	const struct use use = { .cpus = 2,
				 .v1_period_us = 50000,
				 .device = "8:0",
				 .written_bytes = 1e8,
				 .requests = 400 };
	const struct {
		enum lever_kind lever;
		const char *old, *value;
	} cases[] = {
		{ LEVER_IDLE, "1", NULL },
		{ LEVER_WEIGHT, "1", NULL },
		{ LEVER_WEIGHT, "1024", "256" },
		{ LEVER_QUOTA, "max 200000", "100000 200000" },
		{ LEVER_QUOTA, "40000 100000", NULL },
		{ LEVER_QUOTA, "-1", "25000" },
		{ LEVER_IO, "8:0 rbps=1000 wbps=max riops=max wiops=900",
		  "8:0 rbps=1000 wbps=25000000 riops=100 wiops=100" },
		{ LEVER_IO, "8:0 rbps=9 wbps=9 riops=9 wiops=9", NULL },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		char *const value = levers[cases[i].lever].spell(cases[i].old, &use, 0.25);

		cr_expect_str_eq(value ?: "none", cases[i].value ?: "none");
		free(value);
	}
}
