/* Drift and prediction, as the observer tells them. Expected values are by hand, from the scripts.
 */
#include <math.h>
#include <stdlib.h>

#include "tests/user/analysis/blame/stage.h"
#include "user/analysis/blame/drift.h"

#define CPU(number) (1u << (number))
#define STEP 100

/* The victim's CPI, and the CPUs of a rival under its cache: before the step, and from it on. */
static struct {
	double cpi, rival;
} scene[2];

static struct baselines *baselines;
static struct observer *observer;
static uint64_t seed;

static void set_up(void)
{
	baselines = baselines_new();
}

static void tear_down(void)
{
	observer_free(observer);
	baselines_free(baselines);
}

TestSuite(drift, .init = set_up, .fini = tear_down);

/* The bystander is busy under the other cache. */
static void step(int tick, struct part parts[ACTORS])
{
	parts[VICTIM] = (struct part){ .cpus = 1, .cpi = scene[tick >= STEP].cpi };
	parts[RIVAL] = (struct part){ .cpus = scene[tick >= STEP].rival, .places = CPU(1) };
	parts[BYSTANDER] = (struct part){ .cpus = tick >= STEP, .places = CPU(2) };
}

static const struct tenant_state *watch(script *play, int ticks)
{
	observer_free(observer);
	observer = stage_observe(play, ticks, baselines);
	return stage_state(observer, VICTIM);
}

static const struct tenant_state *after(double cpi, double rival, double then_cpi,
					double then_rival)
{
	scene[0].cpi = cpi;
	scene[0].rival = rival;
	scene[1].cpi = then_cpi;
	scene[1].rival = then_rival;
	return watch(step, STEP + 24);
}

static void profile(double cost_alone)
{
	baselines_add(baselines, "victim", (struct baseline){ BASELINE_PROFILE, cost_alone, 0 });
}

Test(drift, a_step_either_way_is_found_at_its_24th_interval)
{
	cr_expect_float_eq(after(2, 0, 1, 0)->now.drift, -0.5, 1e-6);
	cr_expect_float_eq(after(2, 1, 3, 1)->now.drift, 0.5, 1e-6);
	cr_expect_eq(watch(step, STEP + 23)->now.drift, 0);
	cr_expect(isnan(watch(step, DRIFT_SETTLING)->now.drift));
	cr_expect_eq(after(2, 0, 2.3, 0)->now.drift, 0);
	cr_expect_eq(after(2, 0, 3, 0)->status, STATUS_UNKNOWN); /* It has no profile. */
}

Test(drift, what_neighbours_explain_is_none)
{
	cr_expect_eq(after(2, 0, 3, 1)->now.drift, 0);
	cr_expect_eq(after(3, 1, 2, 0)->now.drift, 0);
	cr_expect_float_eq(after(2, 1, 3, 0)->now.drift, 0.5, 1e-6);
	cr_expect_float_eq(after(2, 0, 1, 1)->now.drift, -0.5, 1e-6);
}

Test(drift, a_profile_is_stale_when_the_tenant_contradicts_it)
{
	profile(2);
	cr_expect_eq(after(3, 0, 3, 0)->status, STATUS_STALE);
	cr_expect_eq(after(1, 1, 1, 1)->status, STATUS_STALE);
	cr_expect_eq(after(2.2, 1, 3.3, 1)->status, STATUS_STALE);
	cr_expect_eq(after(3, 1, 3, 1)->status, STATUS_OK);
	cr_expect_eq(after(4, 1, 3, 1)->status, STATUS_OK);
}

Test(drift, a_new_profile_is_not_stale_for_what_came_before_it)
{
	profile(2);
	cr_expect_eq(after(1, 0, 2, 0)->status, STATUS_OK);
	after(1, 1, 2.6, 1);
	cr_expect_eq(watch(step, 2 * STEP)->status, STATUS_OK);
}

/* Noise of 15% either way, and one interval in ten at up to 20 times the cost. */
static void spiky(int tick, struct part parts[ACTORS])
{
	const double spike = draw(&seed, 10) ? 1 : 1 + draw(&seed, 20);

	parts[VICTIM] = (struct part){ .cpus = 1,
				       .cpi = scene[tick >= STEP].cpi * spike *
					      (0.85 + draw(&seed, 300) / 1000.0) };
}

Test(drift, spikes_neither_raise_nor_end_it)
{
	for (int run = 0; run < 20; run++) {
		struct reading history[HISTORY_WINDOW];
		const struct tenant_state *victim;

		seed = run + 1;
		scene[0].cpi = 2;
		scene[1].cpi = run % 2 ? 1 : 2;
		victim = watch(spiky, 3 * STEP);
		cr_assert_eq(observer_history(observer, victim, history), HISTORY_WINDOW);
		for (size_t i = 0; i < HISTORY_WINDOW; i++)
			cr_assert(run % 2 ? history[i].drift < -0.4 : history[i].drift == 0);
	}
}

Test(drift, a_trace_lists_who_has_drifted_by_its_end)
{
	struct trace_writer *writer;
	struct trace_reader *reader;
	struct drifter *drifters;
	size_t count;

	after(2, 1, 3, 1);
	cr_assert_eq(trace_create(scratch_path("trace"), &stage_header, true, &writer, ERROR), 0);
	for (int tick = 0; tick < 2 * STEP; tick++)
		cr_assert_eq(trace_append(writer, stage_interval(step, tick), ERROR), 0);
	cr_assert_eq(trace_finish(writer, ERROR), 0);
	cr_assert_eq(trace_open(scratch_path("trace"), &reader, ERROR), 0);
	cr_assert_eq(drift_trace(reader, trace_span(reader), NULL, "r*", &drifters, &count, ERROR),
		     0);
	cr_expect_eq(count, 0);
	cr_assert_eq(drift_trace(reader, trace_span(reader), NULL, NULL, &drifters, &count, ERROR),
		     0);
	cr_assert_eq(count, 1);
	cr_expect_str_eq(drifters[0].tenant->name, "victim");
	cr_expect_float_eq(drifters[0].change, 0.5, 1e-6);
	free(drifters);
	trace_close(reader);
}

static const char *stranger = "";

/* All but the stranger are of one type, and each neighbour of it adds 30%. */
static size_t one_type(const struct predictor *self, const char *tenant)
{
	(void)self;
	return strcmp(tenant, stranger) ? 0 : NO_PROFILE;
}

static struct prediction add_30(const struct predictor *self, size_t victim,
				const struct presence *mix, size_t count)
{
	(void)self;
	(void)victim;
	return (struct prediction){ .degradation = count ? 0.3 * mix[0].tenants : 0 };
}

static void keep(struct predictor *self)
{
	(void)self;
}

static struct predictor model = { 1, false, 0.1, one_type, add_30, keep };

Test(drift, the_prediction_is_for_the_neighbours_that_run_nearby)
{
	baselines_set_predictor(baselines, &model);
	cr_expect_float_eq(after(2, 0, 2, 1)->now.predicted, 0.3, 1e-6);
	cr_expect_eq(after(2, 1, 2, 0.01)->now.predicted, 0);
	model.by_cpu = true;
	cr_expect_eq(after(2, 0, 2, 1)->now.predicted, 0);
	stranger = "victim";
	cr_expect(isnan(after(2, 0, 2, 1)->now.predicted));
}

Test(drift, an_error_that_lasts_is_reported_unless_a_stranger_may_cause_it)
{
	baselines_set_predictor(baselines, &model);
	profile(2);
	cr_expect_eq(after(2, 0, 2.8, 1)->status, STATUS_OK); /* 2.6 is predicted. */
	cr_expect_float_eq(after(2, 0, 2.08, 1)->now.error, -0.2, 1e-6);
	cr_expect_float_eq(after(2, 0, 3.9, 1)->now.error, 0.5, 1e-6);
	cr_expect_eq(watch(step, STEP + 24)->status, STATUS_MISPREDICTED);
	cr_expect_eq(watch(step, STEP + 23)->now.error, 0);
	stranger = "rival";
	cr_expect_eq(watch(step, STEP + 24)->status, STATUS_PARTIAL);
	cr_expect(isnan(watch(step, STEP + 24)->now.error));
}

Test(drift, a_baseline_learned_beside_busy_neighbours_does_not_judge_the_model)
{
	baselines_set_predictor(baselines, &model);
	cr_expect(isnan(after(2, 1, 2, 2)->now.error));
	cr_expect_eq(after(2, 0, 2, 2)->status, STATUS_MISPREDICTED);
}
