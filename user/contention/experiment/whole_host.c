#include "user/contention/experiment/whole_host.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "user/base/error.h"
#include "user/base/memory.h"
#include "user/contention/experiment/host_trial_results.h"
#include "user/contention/experiment/schedule.h"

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

static int find_members(struct visit *visit)
{
	const struct interval *const survey = visit->survey;
	int err = 0;

	for (size_t i = 0; !err && i < survey->sample_count; i++)
		if (is_member(&survey->samples[i], survey))
			err = visit_add_resident(visit, NULL, survey->samples[i].tenant->id);
	if (!err && !visit->resident_count)
		return fail(visit->error, -ESRCH,
			    "no VM, container, pod, job or service is busy; name the members of "
			    "the mix with %s",
			    setting_name(visit->error, SETTING_TENANT));
	return err;
}

/* The stressors stand as they would around one tenant that is wherever any member is. */
static int choose_posting(struct visit *visit)
{
	struct resident mix = { .tenant.name = "the mix" };
	double highest = -1;

	for (size_t i = 0; i < visit->resident_count; i++) {
		const struct whereabouts *const where = &visit->residents[i].where;

		CPU_OR(&mix.where.allowed, &mix.where.allowed, &where->allowed);
		CPU_OR(&mix.where.seen, &mix.where.seen, &where->seen);
		mix.where.demand += where->demand;
		if (where->demand > highest) {
			highest = where->demand;
			mix.where.home = where->home;
		}
	}
	return posting_choose(&visit->topology, &visit->options.lab.seating, &mix,
			      visit->options.allow_pause, &visit->posting, visit->error);
}

struct run {
	struct visit *visit;
	struct host_tally *tally;
	struct sample *alone, *together; /* The members', and then the stressor's. */
};

static int play_alone(const struct run *run, enum stressor stressor, bool members)
{
	return visit_play_all(run->visit, members, members ? STRESSOR_IDLE : stressor, run->alone);
}

/* A shared first phase has left its samples in place. */
static int run_trial(void *context, const struct trial *trial, double *spread,
		     struct error *error __attribute__((unused)))
{
	const struct run *const run = context;
	const enum stressor stressor = (enum stressor)trial->neighbour;
	int err = trial->shares_first ? 0 : play_alone(run, stressor, trial->subject_first);

	if (!err)
		err = visit_play_all(run->visit, true, stressor, run->together);
	if (!err)
		err = play_alone(run, stressor, !trial->subject_first);
	if (!err)
		host_tally_add(run->tally, stressor, run->alone, run->together);
	*spread = host_tally_spread(run->tally, stressor);
	return err;
}

static void say_members(const struct run *run, size_t chosen, struct error *error)
{
	for (size_t i = 0; i < run->visit->resident_count; i++) {
		const char *const name = run->visit->residents[i].tenant.name;
		const double sensitivity = host_tally_sensitivity(run->tally, i);

		if (isnan(sensitivity))
			note(error, "  %s: ran too little to tell its sensitivity", name);
		else
			note(error, "  %s: slowed by %.1f%% on average%s", name, 100 * sensitivity,
			     i == chosen ? "; the most sensitive member" : "");
	}
}

static int measure(struct visit *visit, struct profile *profile)
{
	const size_t count = visit->resident_count;
	struct sample *const samples = xcalloc(2 * (count + 1), sizeof(*samples));
	struct run run = { visit, host_tally_new(count, visit->header.metric), samples,
			   samples + count + 1 };
	size_t chosen = 0;
	int err = schedule_run(profile->name, STRESSOR_COUNT, visit->options.lab.budget_ns,
			       run_trial, &run, visit->error);

	if (!err)
		err = host_tally_conclude(run.tally, profile, &chosen, visit->error);
	if (!err)
		say_members(&run, chosen, visit->error);
	host_tally_free(run.tally);
	free(samples);
	return err;
}

static int plan(struct visit *visit, const char *name)
{
	int err = party_check_name(name, visit->error);

	if (!err && visit->options.lab.trace)
		return fail(visit->error, -EINVAL,
			    "a whole host is profiled without a trace; leave out -o");
	if (!err && !visit->resident_count)
		err = find_members(visit);
	if (!err)
		err = choose_posting(visit);
	return err ? err : visit_plan_profile(visit, name);
}

int measure_host(struct visit *visit, const char *name, struct profile **out)
{
	struct profile *profile;
	int err = plan(visit, name);

	if (err || visit->options.precautions.dry_run)
		return err;
	err = visit_begin(visit);
	if (err)
		return err;
	note(visit->error, "profiling a mix of %zu as %s beside %d stressors, by %s",
	     visit->resident_count, name, STRESSOR_COUNT, visit->conditions.metric);
	profile = profile_new(name, &visit->conditions);
	profile->width = visit->posting.width;
	err = measure(visit, profile);
	if (!err)
		err = store_save_profile(visit->store, profile, visit->options.lab.force,
					 visit->error);
	if (err)
		profile_free(profile);
	else
		*out = profile;
	return err;
}
