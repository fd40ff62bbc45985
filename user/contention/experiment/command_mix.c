/* The measurement of a mix of commands. */
#include <stdlib.h>

#include "user/base/memory.h"
#include "user/contention/experiment/command_phases.h"
#include "user/stats/trials.h"

struct command_mix {
	struct profile *profiles[PARTICIPANTS_MAX]; /* The victim comes first. */
	struct participant participants[PARTICIPANTS_MAX];
	size_t count;
};

static int add_profile(const struct command_experiment *experiment, struct command_mix *mix,
		       const char *name)
{
	const struct experiment *const base = &experiment->base;
	struct profile *profile;
	int err;

	if (mix->count == PARTICIPANTS_MAX)
		return fail(base->error, -EINVAL, "a measured mix has at most %d aggressors",
			    PARTICIPANTS_MAX - 1);
	err = store_profile(base->store, &base->conditions, name, &profile, base->error);
	if (err)
		return err;
	mix->profiles[mix->count++] = profile;
	if (!profile || !profile->command)
		return fail(base->error, -ENOENT,
			    "%s has no profile of a command '%s' for this host with sharing %s; "
			    "make one with cotenant profile",
			    store_path(base->store), name, base->conditions.sharing);
	return command_experiment_check_program(experiment, profile);
}

/* Each aggressor gets the next of the neighbour's CPUs, round and round. */
static int add_commands(struct command_experiment *experiment, struct command_mix *mix)
{
	int cpu = experiment->layout.victim_cpu, err = 0;

	for (size_t i = 0; !err && i < mix->count; i++) {
		const struct profile *profile = mix->profiles[i];

		err = command_phases_add(experiment, profile->name, profile->command,
					 profile->directory, cpu, &mix->participants[i]);
		do
			cpu = (cpu + 1) % CPU_SETSIZE;
		while (!CPU_ISSET(cpu, &experiment->layout.neighbour_cpus));
	}
	return err;
}

static int run_trial(struct command_experiment *experiment, const struct command_mix *mix)
{
	int err = command_phases_run(experiment, mix->participants, 1);

	if (!err)
		err = command_phases_run(experiment, mix->participants, mix->count);
	if (!err)
		err = command_phases_run(experiment, mix->participants, 1);
	return err ? err : command_phases_end(experiment);
}

static int measure(struct command_experiment *experiment, struct command_mix *mix)
{
	int err = add_commands(experiment, mix);
	const int64_t end_ns = monotonic_ns() + experiment->base.options.budget_ns;

	experiment->profiles = mix->profiles;
	experiment->profile_count = mix->count;
	if (!err)
		err = command_experiment_begin(experiment, NULL, NULL);
	for (size_t i = 0; !err && i < TRIALS_MAX && (i < TRIALS_MIN || monotonic_ns() < end_ns);
	     i++)
		err = run_trial(experiment, mix);
	return err ? err : command_phases_finish(experiment, mix->participants, mix->count);
}

int command_measure_mix(struct command_experiment *experiment, const char *victim,
			const char *aggressors, struct measurement *pd)
{
	struct experiment *const base = &experiment->base;
	struct error *const error = base->error;
	char *names = xstrdup(aggressors), *rest = names;
	struct command_mix mix = { 0 };
	int found = 0, err = add_profile(experiment, &mix, victim);

	while (!err && rest)
		err = add_profile(experiment, &mix, mix_next_name(&rest));
	if (!err && mix.count < 3)
		err = fail(error, -EINVAL,
			   "a mix has two aggressors or more; for a pair, use `corun %s %s`",
			   victim, aggressors);
	if (!err && !base->options.force)
		found = store_pair(base->store, &base->conditions, victim, aggressors, pd, error);
	if (found > 0 && base->options.trace)
		err = fail(
			error, -EEXIST,
			"%s has this mix, and a trace takes a new measurement; replace it with %s",
			store_path(base->store), setting_name(error, SETTING_FORCE));
	else if (found > 0)
		note(error, "using the saved mix; %s measures it again",
		     setting_name(error, SETTING_FORCE));
	if (!err && !found)
		err = measure(experiment, &mix);
	if (!err && !found)
		found = store_pair(base->store, &base->conditions, victim, aggressors, pd, error);
	for (size_t i = 0; i < mix.count; i++)
		profile_free(mix.profiles[i]);
	free(names);
	return found < 0 ? found : err;
}
