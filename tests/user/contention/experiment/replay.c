/* Hand-made traces through the trial results. Expected values are the ratios written into them. */
#include "user/contention/experiment/replay.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "tests/support/support.h"
#include "user/contention/experiment/phase.h"
#include "user/contention/experiment/stressor.h"
#include "user/stats/trials.h"

static const struct tenant tenants[] = { { .id = 1, .name = "a", .kind = "other" },
					 { .id = 2, .name = "b", .kind = "other" } };
static struct trial_results_setup setup = { .conditions = { NULL, "a host", "cpu" }, .width = 3 };
static struct trace_writer *writer;
static struct phase phase;
static int64_t now_ns, lost_ns;

static void begin(enum metric metric)
{
	setup.conditions.metric = metric_name(metric);
	cr_assert_eq(trace_create(scratch_path("trace"), &(struct trace_header){ .metric = metric },
				  false, &writer, ERROR),
		     0);
	cr_assert_eq(replay_prepare(writer, &setup, ERROR), 0);
	cr_assert_eq(store_open_memory(&setup.store, ERROR), 0);
}

static int replay(void)
{
	cr_assert_eq(trace_finish(writer, ERROR), 0);
	return replay_trace(scratch_path("trace"), setup.store, ERROR);
}

static void end(void)
{
	store_close(setup.store);
}

TestSuite(replay, .fini = end);

/* The subject is tenant 1, and the neighbour tenant 2; either may be NULL. */
static void next_phase(const char *subject, const char *neighbour)
{
	const char *names[] = { subject, neighbour };

	phase = (struct phase){ .number = phase.number + 1 };
	for (uint32_t i = 0; i < 2; i++) {
		struct phase_participant *participant =
			&phase.participants[phase.participant_count];

		if (!names[i])
			continue;
		snprintf(participant->name, sizeof(participant->name), "%s", names[i]);
		participant->tenant_id = i + 1;
		phase.participant_count++;
	}
}

/* Cycles grow with the square of the time, so that the two metrics disagree. */
static struct sample sample(size_t tenant, int64_t ns, int64_t work)
{
	return (struct sample){ .tenant = &tenants[tenant],
				.counts = { [COUNT_CPU_NS] = ns,
					    [COUNT_WORK] = work,
					    [COUNT_CYCLES] = ns * ns,
					    [COUNT_INSTRUCTIONS] = 1000 * work } };
}

static void interval(int64_t a_ns, int64_t a_work, int64_t b_ns, int64_t b_work)
{
	struct sample samples[] = { sample(0, a_ns, a_work), sample(1, b_ns, b_work) };
	char *label = phase_label(&phase);
	const struct interval record = { .start_ns = now_ns += 1000,
					 .duration_ns = 1000,
					 .lost_ns = lost_ns,
					 .phase = label,
					 .samples = samples,
					 .sample_count = 2 };

	cr_assert_eq(trace_append(writer, &record, ERROR), 0);
	free(label);
}

static void finish(const char *subject, const char *neighbour)
{
	next_phase(subject, neighbour);
	phase.finished = true;
	interval(0, 0, 0, 0);
}

/* Alone, each takes 100 ns for its work. */
static void trial(const char *neighbour, int64_t a_ns, int64_t b_ns)
{
	next_phase("a", NULL);
	interval(100, 1, 0, 0);
	next_phase("a", neighbour);
	interval(a_ns, 1, b_ns, 1);
	next_phase(NULL, neighbour);
	interval(0, 0, 100, 1);
}

static double pd(const char *victim, const char *aggressor)
{
	struct measurement found;

	cr_assert_eq(store_pair(setup.store, &setup.conditions, victim, aggressor, &found, ERROR),
		     1);
	return found.value;
}

Test(replay, a_run_that_was_cut_short_does_not_count)
{
	begin(METRIC_CPU_TIME_PER_WORK);
	next_phase(NULL, "b");
	interval(0, 0, 40, 1);
	next_phase("a", "b");
	interval(50, 0, 50, 1);
	interval(50, 0, 50, 1);
	interval(30, 1, 30, 0);
	next_phase("a", NULL);
	interval(100, 1, 0, 0);
	finish("a", "b");
	cr_assert_eq(replay(), 0);
	cr_expect_float_eq(pd("a", "b"), 130.0 / 100 - 1, 1e-12);
	cr_expect_float_eq(pd("b", "a"), 50.0 / 40 - 1, 1e-12);
}

Test(replay, cpi_is_used_where_the_trace_has_it)
{
	begin(METRIC_CPI);
	trial("b", 200, 300);
	finish("a", "b");
	cr_assert_eq(replay(), 0);
	cr_expect_float_eq(pd("a", "b"), 3, 1e-12);
	cr_expect_float_eq(pd("b", "a"), 8, 1e-12);
}

Test(replay, lossy_trials_and_unfinished_pairs_are_left_out)
{
	struct measurement found;

	begin(METRIC_CPU_TIME_PER_WORK);
	trial("b", 110, 100);
	lost_ns = 1;
	trial("b", 900, 100);
	lost_ns = 0;
	finish("a", "b");
	trial("c", 110, 100);
	cr_assert_eq(replay(), 0);
	cr_expect_float_eq(pd("a", "b"), 0.1, 1e-12);
	cr_expect_eq(store_pair(setup.store, &setup.conditions, "a", "c", &found, ERROR), 0);
}

Test(replay, a_profile_has_both_directions_of_each_stressor)
{
	struct profile *profile;

	begin(METRIC_CPU_TIME_PER_WORK);
	for (int round = 0; round < TRIALS_MIN; round++)
		for (enum stressor i = 0; i < STRESSOR_COUNT; i++)
			trial(stressor_name(i), 110 + 10 * i, 101 + i);
	finish("a", NULL);
	cr_assert_eq(replay(), 0);
	cr_assert_eq(store_profile(setup.store, &setup.conditions, "a", &profile, ERROR), 0);
	cr_assert_eq(profile->probe_count, 16);
	cr_expect_eq(profile->width, 3);
	cr_expect_float_eq(profile->cost_alone, 100e-9, 1e-15);
	cr_expect_float_eq(profile_probe(profile, "vcs_csr")->value, 0.10, 1e-12);
	cr_expect_float_eq(profile_probe(profile, "vcs_mrw")->low, 0.80, 1e-12);
	cr_expect_float_eq(profile_probe(profile, "vci_mrw")->high, 0.08, 1e-12);
	profile_free(profile);
}

static void next_mix(void)
{
	next_phase("a", "b");
	phase.participants[phase.participant_count++] = (struct phase_participant){ "c", 3 };
}

Test(replay, a_mix_is_compared_with_the_phases_on_both_sides)
{
	begin(METRIC_CPU_TIME_PER_WORK);
	next_phase("a", NULL);
	interval(100, 1, 0, 0);
	next_mix();
	interval(300, 1, 50, 1);
	next_phase("a", NULL);
	interval(400, 1, 0, 0);
	next_mix();
	phase.finished = true;
	interval(0, 0, 0, 0);
	cr_assert_eq(replay(), 0);
	cr_expect_float_eq(pd("a", "b,c"), 300.0 / 200 - 1, 1e-12);
}

Test(replay, a_result_without_trials_is_refused)
{
	begin(METRIC_CPI);
	finish("a", "b");
	cr_expect_eq(replay(), -ENODATA);
	expect_message("no trial of a beside b");
}

Test(replay, a_damaged_label_is_refused)
{
	begin(METRIC_CPI);
	next_phase(NULL, NULL);
	interval(1, 1, 1, 1);
	cr_expect_eq(replay(), -EINVAL);
	expect_message("is not the label of a phase");
}
