#include "user/contention/experiment/command_experiment.h"

#include <stdlib.h>

#include "user/base/interrupt.h"
#include "user/contention/experiment/command_phases.h"

/* Keeps this process's own work out of the caches under test, if it is allowed any other CPU. */
static int run_phase(void *context, const struct participant pair[2], enum sides sides)
{
	return command_phases_run(context, &pair[sides == SIDES_NEIGHBOUR],
				  sides == SIDES_BOTH ? 2 : 1);
}

static int end_trial(void *context)
{
	struct command_experiment *const experiment = context;
	const int err = command_phases_end(experiment);

	fingerprint_drop_outputs(&experiment->fingerprint, experiment->base.error);
	return err;
}

static int finish(void *context, const struct participant *participants, size_t count)
{
	const struct experiment *const base = context;
	struct measurement pd[2];
	int result = command_phases_finish(context, participants, count);

	if (result || count != 2)
		return result;
	result = experiment_load_pair(base, participants, pd);
	if (result <= 0)
		return result;
	note(base->error, "pair %zu of %zu: %s %+.1f%%, %s %+.1f%%", base->pairs_done,
	     base->pair_count, participants[0].name, 100 * pd[0].value, participants[1].name,
	     100 * pd[1].value);
	return 0;
}

int command_experiment_open(const struct experiment_options *options,
			    struct command_experiment *experiment, struct error *error)
{
	static const struct experiment_kind kind = {
		.run_phase = run_phase, .end_trial = end_trial, .finish = finish, .pairs_at_once = 3
	};
	const struct cpu_layout *const layout = &experiment->layout;
	char *cpus;
	int err;

	*experiment = (struct command_experiment){
		.base = { .kind = &kind, .error = error, .options = *options }
	};
	interrupt_catch();
	err = topology_load(&experiment->base.topology, error);
	if (!err)
		err = cpu_layout_choose(&experiment->base.topology, &options->layout,
					&experiment->layout, error);
	if (!err)
		err = experiment_open(&experiment->base, true, false);
	if (err)
		return err;
	experiment->base.conditions.sharing = sharing_name(experiment->layout.sharing);
	cpus = cpu_list_text(&layout->neighbour_cpus);
	note(error, "sharing: %s (the workload on CPU %d, its neighbour on CPU %s)%s%s",
	     sharing_name(layout->sharing), layout->victim_cpu, cpus,
	     layout->reason ? ", the default because " : "", layout->reason ? layout->reason : "");
	free(cpus);
	return 0;
}

/* A profile's stressors take turns until its end, so none of them is finished before it is. */
static int fail_interrupted(const struct experiment *base, bool saves_in_steps)
{
	const char *rest = "the same command does the rest";

	if (!saves_in_steps)
		return fail(base->error, -EINTR,
			    "interrupted; this measurement is saved only whole, so the next "
			    "one starts from the beginning");
	if (base->options.force)
		return fail(base->error, -EINTR,
			    "interrupted; what was finished is in %s, and the other pairs are as "
			    "they were; %s would measure them all again",
			    store_path(base->store), setting_name(base->error, SETTING_FORCE));
	if (base->options.trace)
		rest = "the same command with another -o does the rest";
	return fail(base->error, -EINTR, "interrupted; what was finished is in %s, and %s",
		    store_path(base->store), rest);
}

int command_experiment_close(struct command_experiment *experiment, int err)
{
	child_stop(experiment->stressor_process, experiment->base.error);
	stressor_group_free(experiment->group);
	if (err == -EINTR && experiment->base.store)
		err = fail_interrupted(&experiment->base, experiment->saves_in_steps);
	err = experiment_close(&experiment->base, err);
	for (size_t i = 0; i < experiment->member_count; i++) {
		free(experiment->members[i]->tenant.name);
		free(experiment->members[i]->tenant.cgroup);
		free(experiment->members[i]);
	}
	free(experiment->members);
	free(experiment->interval.samples);
	fingerprint_release(&experiment->fingerprint);
	return err;
}

int command_experiment_check_program(const struct command_experiment *experiment,
				     const struct profile *profile)
{
	struct fingerprint now = { .directory = profile->directory };
	const char *edited;
	int err = 0;

	if (!profile->fingerprint) {
		note(experiment->base.error,
		     "the profile of %s has no fingerprint, so an edit of its program goes "
		     "unnoticed",
		     profile->name);
		return 0;
	}
	fingerprint_add(&now, profile->command);
	edited = fingerprint_edited(&now, profile->fingerprint);
	if (edited)
		err = fail(experiment->base.error, -ESTALE,
			   "%s: '%s' has changed since '%s' was profiled; restore it, or profile "
			   "again: under another name, or with %s, which drops its pairs",
			   store_path(experiment->base.store), edited, profile->name,
			   setting_name(experiment->base.error, SETTING_FORCE));
	fingerprint_release(&now);
	return err;
}

int command_experiment_begin(struct command_experiment *experiment, char *const *command,
			     const char *directory)
{
	const struct trial_results_setup setup = {
		.width = experiment->layout.width,
		.command = command,
		.directory = directory,
		.fingerprint = &experiment->fingerprint,
		.profiles = experiment->profiles,
		.profile_count = experiment->profile_count,
	};
	cpu_set_t taken = experiment->layout.neighbour_cpus;

	/* Keeps this process's own work out of the caches under test, if it has another CPU. */
	CPU_SET(experiment->layout.victim_cpu, &taken);
	cpu_set_avoid(&taken);
	return experiment_begin(&experiment->base, setup);
}
