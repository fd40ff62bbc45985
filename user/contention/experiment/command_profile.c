#include "user/contention/experiment/command_measure.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "user/base/clock.h"
#include "user/base/error.h"
#include "user/base/memory.h"

#define LONG_RUN_NS NS_PER_S

static int add_stressors(struct lab *lab, struct player stressors[STRESSOR_COUNT])
{
	struct crew_plan plan = { .cpus = lab->seating.neighbour_cpus, .node = lab->seating.node };
	struct member *crew = NULL;
	int err = lab_working_sets(lab->store, &lab->topology, lab->seating.victim_cpu, &plan.sets,
				   lab->error);

	if (!err)
		err = rig_add_crew(lab->rig, &plan, &crew, lab->error);
	for (enum stressor i = 0; i < STRESSOR_COUNT; i++)
		stressors[i] = (struct player){ .member = crew, .stressor = i };
	return err;
}

static int measure(struct lab *lab, const char *name, char *const *command, const char *directory)
{
	const int64_t start_ns = monotonic_ns();
	struct player stressors[STRESSOR_COUNT];
	struct series series = {
		.subject.cpu = lab->seating.victim_cpu,
		.neighbours = stressors,
		.neighbour_count = STRESSOR_COUNT,
		.budget_ns = lab->options.budget_ns,
	};
	int err = rig_add_workload(lab->rig, name, command, directory, series.subject.cpu,
				   &series.subject.member, lab->error);
	const int64_t run_ns = monotonic_ns() - start_ns;

	fingerprint_drop_outputs(&lab->fingerprint, lab->error);
	if (!err)
		err = add_stressors(lab, stressors);
	if (!err)
		err = lab_begin(lab, command, directory);
	if (err)
		return err;
	note(lab->error, "profiling %s beside %d stressors, by %s", name, STRESSOR_COUNT,
	     lab->conditions.metric);
	if (run_ns > LONG_RUN_NS)
		note(lab->error,
		     "one run took %.1f s, so this will take minutes; runs of 20-200 ms work best",
		     seconds_of(run_ns));
	err = lab_run(lab, &series);
	return err ? err : rig_mark_finished(lab->rig, &series.subject, 1, lab->error);
}

/* Fails unless the saved profile is what a measurement would be of. */
static int check_reusable(const struct lab *lab, const struct profile *saved, char *const *command,
			  const char *directory)
{
	char *cause = NULL;
	int err;

	if (!profile_runs(saved, command, saved->directory))
		cause = xstrdup("it is of another command");
	else if (!profile_runs(saved, command, directory))
		cause = xasprintf("it was measured in %s",
				  saved->directory ? saved->directory : "another folder");
	else if (saved->width != lab->seating.width)
		cause = xasprintf("it has the width %u", saved->width);
	else if (lab->options.trace)
		cause = xstrdup("a trace takes a new measurement");
	err = cause ? store_refuse_replacing(lab->store, saved, cause, lab->error)
		    : lab_check_program(lab, saved);
	free(cause);
	return err;
}

int measure_profile(struct lab *lab, const char *name, char *const *command, struct profile **out)
{
	char *directory = get_current_dir_name();
	struct profile *saved = NULL;
	int err = 0;

	if (!directory)
		return fail(lab->error, last_error(),
			    "the current directory: %s; change to another", strerror(errno));
	if (!lab->options.force)
		err = store_profile(lab->store, &lab->conditions, name, &saved, lab->error);
	if (saved)
		err = check_reusable(lab, saved, command, directory);
	if (saved && !err) {
		note(lab->error, "using the saved profile of %s; %s measures it again", name,
		     setting_name(lab->error, SETTING_FORCE));
		*out = saved;
	} else {
		profile_free(saved);
		if (!err)
			fingerprint_add(&lab->fingerprint, command);
		if (!err)
			err = measure(lab, name, command, directory);
		if (!err)
			err = store_profile(lab->store, &lab->conditions, name, out, lab->error);
	}
	free(directory);
	return err;
}
