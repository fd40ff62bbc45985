#include "user/contention/experiment/command_measure.h"

#include <stdlib.h>
#include <string.h>

#include "user/base/error.h"
#include "user/base/memory.h"

/* Pairs that are measured together share phases and repeats, but an interruption loses them all. */
#define PAIRS_AT_ONCE 3

struct workload {
	const struct profile *profile;
	struct member *member; /* NULL unless one of its pairs is to be measured. */
};

struct job {
	struct workload *subject, *neighbour;
};

struct corun {
	struct lab *lab;
	struct profile **profiles; /* All that the store has. */
	size_t profile_count;
	struct workload *workloads;
	size_t workload_count;
	struct job *jobs; /* Those of one subject are consecutive. */
	size_t job_count, jobs_done;
};

static bool has_profile(const struct corun *corun, const char *name)
{
	for (size_t i = 0; i < corun->profile_count; i++)
		if (strcmp(corun->profiles[i]->name, name) == 0)
			return true;
	return false;
}

static bool is_named(const char *name, char *const *names, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (strcmp(names[i], name) == 0)
			return true;
	return false;
}

static int choose_workloads(struct corun *corun, char *const *names, size_t name_count,
			    struct error *error)
{
	const struct lab *lab = corun->lab;

	for (size_t i = 0; i < name_count; i++)
		if (!has_profile(corun, names[i]))
			return fail(
				error, -ENOENT,
				"%s has no profile of '%s' for this host with sharing %s; make one "
				"with cotenant profile",
				store_path(lab->store), names[i], lab->conditions.sharing);
	for (size_t i = 0; i < corun->profile_count; i++) {
		const struct profile *profile = corun->profiles[i];

		if (name_count ? !is_named(profile->name, names, name_count) : !profile->command)
			continue;
		if (!profile->command)
			return fail(error, -EINVAL,
				    "the profile of '%s' has no command; profile one, or name "
				    "running tenants with %s",
				    profile->name, setting_name(error, SETTING_TENANT));
		APPEND(corun->workloads, corun->workload_count)->profile = profile;
	}
	if (corun->workload_count < 2)
		return fail(error, -EINVAL,
			    "a pair needs two workloads profiled on this host with sharing %s, not "
			    "%zu; "
			    "see cotenant profile --help",
			    lab->conditions.sharing, corun->workload_count);
	return 0;
}

/* Returns 1 if the store has both directions. */
static int load_pair(const struct lab *lab, const char *a, const char *b, struct measurement pd[2])
{
	const int found = store_pair(lab->store, &lab->conditions, a, b, &pd[0], lab->error);

	return found <= 0 ? found
			  : store_pair(lab->store, &lab->conditions, b, a, &pd[1], lab->error);
}

static int list_jobs(struct corun *corun)
{
	const struct workload *end = corun->workloads + corun->workload_count;

	for (struct workload *a = corun->workloads; a < end; a++) {
		for (struct workload *b = a + 1; b < end; b++) {
			struct measurement pd[2];
			const int found =
				load_pair(corun->lab, a->profile->name, b->profile->name, pd);

			if (found < 0)
				return found;
			if (!found || corun->lab->options.force)
				*APPEND(corun->jobs, corun->job_count) = (struct job){ a, b };
		}
	}
	return 0;
}

static int enlist(struct lab *lab, struct workload *workload)
{
	const struct profile *profile = workload->profile;

	if (workload->member)
		return 0;
	return rig_add_workload(lab->rig, profile->name, profile->command, profile->directory,
				lab->seating.victim_cpu, &workload->member, lab->error);
}

static int finish_pair(void *context, const struct player pair[2], struct error *error)
{
	struct corun *corun = context;
	const char *a = player_name(&pair[0]), *b = player_name(&pair[1]);
	struct measurement pd[2];
	const int err = rig_mark_finished(corun->lab->rig, pair, 2, error);
	int found;

	if (err)
		return err;
	found = load_pair(corun->lab, a, b, pd);
	if (found <= 0)
		return found;
	note(error, "pair %zu of %zu: %s %+.1f%%, %s %+.1f%%", ++corun->jobs_done, corun->job_count,
	     a, 100 * pd[0].value, b, 100 * pd[1].value);
	return 0;
}

/* Measures the next few jobs that have one subject. */
static int run_jobs(struct corun *corun, size_t *next)
{
	struct lab *lab = corun->lab;
	const struct workload *subject = corun->jobs[*next].subject;
	struct player neighbours[PAIRS_AT_ONCE];
	struct series series = {
		.subject = { .member = subject->member, .cpu = lab->seating.victim_cpu },
		.neighbours = neighbours,
		.finished = finish_pair,
		.context = corun,
	};

	while (*next < corun->job_count && corun->jobs[*next].subject == subject &&
	       series.neighbour_count < PAIRS_AT_ONCE) {
		neighbours[series.neighbour_count++] = (struct player){
			.member = corun->jobs[(*next)++].neighbour->member,
			.cpu = cpu_set_first(&lab->seating.neighbour_cpus),
		};
		series.budget_ns += lab->options.budget_ns;
	}
	return lab_run(lab, &series);
}

static int measure(struct corun *corun, struct error *error)
{
	const size_t all = corun->workload_count * (corun->workload_count - 1) / 2;
	struct lab *lab = corun->lab;
	int err = 0;

	if (!corun->job_count) {
		note(error, "every pair is already measured%s; %s measures them again",
		     lab->options.trace ? ", so no trace is written" : "",
		     setting_name(error, SETTING_FORCE));
		return 0;
	}
	for (size_t i = 0; !err && i < corun->job_count; i++) {
		err = enlist(lab, corun->jobs[i].subject);
		if (!err)
			err = enlist(lab, corun->jobs[i].neighbour);
	}
	lab->profiles = corun->profiles;
	lab->profile_count = corun->profile_count;
	if (!err)
		err = lab_begin(lab, NULL, NULL);
	if (!err)
		note(error, "pairs to measure by %s: %zu of %zu", lab->conditions.metric,
		     corun->job_count, all);
	for (size_t next = 0; !err && next < corun->job_count;)
		err = run_jobs(corun, &next);
	return err;
}

static int collect(const struct corun *corun, struct pair **out, size_t *count, struct error *error)
{
	const struct lab *lab = corun->lab;
	struct pair *pairs = NULL;
	size_t pair_count = 0;

	for (size_t i = 0; i < corun->workload_count; i++) {
		for (size_t j = 0; j < corun->workload_count; j++) {
			const char *victim = corun->workloads[i].profile->name;
			const char *aggressor = corun->workloads[j].profile->name;
			struct measurement pd;
			const int found = store_pair(lab->store, &lab->conditions, victim,
						     aggressor, &pd, error);

			if (found < 0) {
				pairs_free(pairs, pair_count);
				return found;
			}
			if (found)
				*APPEND(pairs, pair_count) =
					(struct pair){ xstrdup(victim), xstrdup(aggressor), pd };
		}
	}
	*out = pairs;
	*count = pair_count;
	return 0;
}

int measure_pairs(struct lab *lab, char *const *names, size_t name_count, struct pair **out,
		  size_t *count)
{
	struct corun corun = { .lab = lab };
	int err = store_profiles(lab->store, &lab->conditions, &corun.profiles,
				 &corun.profile_count, lab->error);

	if (!err)
		err = choose_workloads(&corun, names, name_count, lab->error);
	for (size_t i = 0; !err && i < corun.workload_count; i++)
		err = lab_check_program(lab, corun.workloads[i].profile);
	lab->saves_in_steps = true;
	if (!err)
		err = list_jobs(&corun);
	if (!err)
		err = measure(&corun, lab->error);
	if (!err)
		err = collect(&corun, out, count, lab->error);
	free(corun.jobs);
	free(corun.workloads);
	profiles_free(corun.profiles, corun.profile_count);
	return err;
}
