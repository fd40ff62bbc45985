#include "user/contention/experiment/tenant_measure.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "user/base/memory.h"
#include "user/contention/experiment/host_trial_results.h"
#include "user/contention/experiment/tenant_phases.h"

#define BUSY_SHARE 0.05 /* Of a CPU. With less, a short phase holds too little of a tenant. */

static bool is_member(const struct sample *sample, const struct interval *survey)
{
	static const char *const kinds[] = { "vm", "container", "pod", "job", "service" };

	for (size_t i = 0; i < COUNT_OF(kinds); i++)
		if (!strcmp(sample->tenant->kind, kinds[i]))
			return (double)sample->counts[COUNT_CPU_NS] >=
			       BUSY_SHARE * (double)survey->duration_ns;
	return false;
}

static int find_members(struct tenant_experiment *experiment)
{
	const struct interval *const survey = experiment->survey;
	int err = 0;

	for (size_t i = 0; !err && i < survey->sample_count; i++)
		if (is_member(&survey->samples[i], survey))
			err = tenant_experiment_add(experiment, NULL,
						    survey->samples[i].tenant->id);
	if (!err && !experiment->tenant_count)
		return fail(experiment->base.error, -ESRCH,
			    "no VM, container, pod, job or service is busy; name the members of "
			    "the mix with %s",
			    setting_name(experiment->base.error, SETTING_TENANT));
	return err;
}

/* The stressors stand as they would around one tenant that is wherever any member is. */
static int choose_layout(struct tenant_experiment *experiment)
{
	struct running_tenant mix = { .tenant.name = "the mix" };
	double highest = -1;

	for (size_t i = 0; i < experiment->tenant_count; i++) {
		const struct cpu_use *const where = &experiment->tenants[i].where;

		CPU_OR(&mix.where.allowed, &mix.where.allowed, &where->allowed);
		CPU_OR(&mix.where.seen, &mix.where.seen, &where->seen);
		mix.where.demand += where->demand;
		if (where->demand > highest) {
			highest = where->demand;
			mix.where.home = where->home;
		}
	}
	return tenant_layout_choose(&experiment->base.topology, &experiment->base.options.layout,
				    &mix, experiment->options.allow_pause, &experiment->layout,
				    experiment->base.error);
}

struct host_run {
	struct tenant_experiment *experiment;
	struct host_trial_results results;
	/* The members', and then the stressor's. */
	struct sample alone[TENANT_TARGETS_MAX + 1], together[TENANT_TARGETS_MAX + 1];
};

static int run_phase(void *context, const struct participant pair[2], enum sides sides)
{
	struct host_run *const run = context;

	return tenant_phases_run_all(run->experiment, sides, pair[1].stressor,
				     sides == SIDES_BOTH ? run->together : run->alone);
}

/* A shared first phase has left its samples in place. */
static int end_trial(void *context, const struct participant pair[2],
		     bool last __attribute__((unused)), double *spread)
{
	struct host_run *const run = context;

	host_trial_results_add(&run->results, pair[1].stressor, run->alone, run->together);
	*spread = host_trial_results_spread(&run->results, pair[1].stressor);
	return 0;
}

static void note_members(const struct host_run *run, size_t chosen, struct error *error)
{
	for (size_t i = 0; i < run->experiment->tenant_count; i++) {
		const char *const name = run->experiment->tenants[i].tenant.name;
		const double sensitivity = host_trial_results_sensitivity(&run->results, i);

		if (isnan(sensitivity))
			note(error, "  %s: ran too little to tell its sensitivity", name);
		else
			note(error, "  %s: slowed by %.1f%% on average%s", name, 100 * sensitivity,
			     i == chosen ? "; the most sensitive member" : "");
	}
}

static int measure(struct tenant_experiment *experiment, struct profile *profile)
{
	const size_t count = experiment->tenant_count;
	struct host_run run = { experiment, .results.member_count = count };
	size_t chosen = 0;
	struct series series = { .subject.name = profile->name,
				 .budget_ns = experiment->base.options.budget_ns,
				 .run_phase = run_phase,
				 .end_trial = end_trial,
				 .context = &run };
	int err;

	run.results.metric = experiment->base.header.metric;
	run.results.slowdowns = xcalloc(count + 1, sizeof(*run.results.slowdowns));
	series_add_stressors(&series, (struct participant){ 0 });
	err = series_run(&series, experiment->base.error);
	if (!err)
		err = host_trial_results_conclude(&run.results, profile, &chosen,
						  experiment->base.error);
	if (!err)
		note_members(&run, chosen, experiment->base.error);
	free(run.results.slowdowns);
	return err;
}

static int plan(struct tenant_experiment *experiment, const char *name)
{
	int err = phase_check_name(name, experiment->base.error);

	if (!err && experiment->base.options.trace)
		return fail(experiment->base.error, -EINVAL,
			    "a whole host is profiled without a trace; leave out -o");
	if (!err && !experiment->tenant_count)
		err = find_members(experiment);
	if (!err)
		err = choose_layout(experiment);
	return err ? err : tenant_experiment_plan_profile(experiment, name);
}

int whole_host_measure(struct tenant_experiment *experiment, const char *name, struct profile **out)
{
	struct profile *profile;
	int err = plan(experiment, name);

	if (err || experiment->options.precautions.dry_run)
		return err;
	err = tenant_experiment_begin(experiment);
	if (err)
		return err;
	note(experiment->base.error, "profiling a mix of %zu as %s beside %d stressors, by %s",
	     experiment->tenant_count, name, STRESSOR_COUNT, experiment->base.conditions.metric);
	profile = profile_new(name, &experiment->base.conditions);
	profile->width = experiment->layout.width;
	err = measure(experiment, profile);
	if (!err)
		err = store_save_profile(experiment->base.store, profile,
					 experiment->base.options.force, experiment->base.error);
	if (err)
		profile_free(profile);
	else
		*out = profile;
	return err;
}
