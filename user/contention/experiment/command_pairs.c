/* The measurement of pairs of commands. */
#include <stdlib.h>
#include <string.h>

#include "user/base/memory.h"
#include "user/contention/experiment/command_phases.h"

static const struct profile *find_profile(const struct command_experiment *experiment,
					  const char *name)
{
	for (size_t i = 0; i < experiment->profile_count; i++)
		if (strcmp(experiment->profiles[i]->name, name) == 0)
			return experiment->profiles[i];
	return NULL;
}

static bool is_named(const char *name, char *const *names, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (strcmp(names[i], name) == 0)
			return true;
	return false;
}

/* The caller frees *chosen, even after an error. */
static int choose_commands(const struct command_experiment *experiment, char *const *names,
			   size_t name_count, struct participant **chosen, size_t *count)
{
	struct error *const error = experiment->base.error;
	int err = 0;

	for (size_t i = 0; i < name_count; i++)
		if (!find_profile(experiment, names[i]))
			return fail(error, -ENOENT,
				    "%s has no profile of '%s' for this host with sharing %s; make "
				    "one with cotenant profile",
				    store_path(experiment->base.store), names[i],
				    experiment->base.conditions.sharing);
	for (size_t i = 0; i < experiment->profile_count; i++) {
		const struct profile *profile = experiment->profiles[i];

		if (name_count ? !is_named(profile->name, names, name_count) : !profile->command)
			continue;
		if (!profile->command)
			return fail(error, -EINVAL,
				    "the profile of '%s' has no command; profile one, or name "
				    "running tenants with %s",
				    profile->name, setting_name(error, SETTING_TENANT));
		APPEND(*chosen, *count)->name = profile->name;
	}
	if (*count < 2)
		return fail(error, -EINVAL,
			    "a pair needs two workloads profiled on this host with sharing %s, not "
			    "%zu; see cotenant profile --help",
			    experiment->base.conditions.sharing, *count);
	for (size_t i = 0; !err && i < *count; i++)
		err = command_experiment_check_program(experiment,
						       find_profile(experiment, (*chosen)[i].name));
	return err;
}

/* Only the commands of missing pairs are run. */
static int add_command(struct command_experiment *experiment, struct participant *command)
{
	const struct profile *const profile = find_profile(experiment, command->name);

	if (command->member)
		return 0;
	return command_phases_add(experiment, profile->name, profile->command, profile->directory,
				  experiment->layout.victim_cpu, command);
}

static int add_pair(struct command_experiment *experiment, struct participant *a,
		    struct participant *b)
{
	int err = experiment_want_pair(&experiment->base, (struct participant[]){ *a, *b });
	struct participant *pair;

	if (err <= 0)
		return err;
	err = add_command(experiment, a);
	if (!err)
		err = add_command(experiment, b);
	pair = experiment->base.pairs[experiment->base.pair_count - 1];
	pair[0] = *a;
	pair[1] = *b;
	pair[1].cpu = cpu_set_first(&experiment->layout.neighbour_cpus);
	return err;
}

static int measure_missing(struct command_experiment *experiment, struct participant *commands,
			   size_t count)
{
	struct experiment *const base = &experiment->base;
	int err = 0;

	for (size_t a = 0; a < count; a++)
		for (size_t b = a + 1; !err && b < count; b++)
			err = add_pair(experiment, &commands[a], &commands[b]);
	if (err)
		return err;
	if (!base->pair_count) {
		note(base->error, "every pair is already measured%s; %s measures them again",
		     base->options.trace ? ", so no trace is written" : "",
		     setting_name(base->error, SETTING_FORCE));
		return 0;
	}
	err = command_experiment_begin(experiment, NULL, NULL);
	if (err)
		return err;
	note(base->error, "pairs to measure by %s: %zu of %zu", base->conditions.metric,
	     base->pair_count, count * (count - 1) / 2);
	return experiment_run_pairs(base);
}

int command_measure_pairs(struct command_experiment *experiment, char *const *names,
			  size_t name_count, struct pair **out, size_t *count)
{
	struct participant *commands = NULL;
	struct profile **profiles = NULL;
	size_t chosen = 0;
	int err = store_profiles(experiment->base.store, &experiment->base.conditions, &profiles,
				 &experiment->profile_count, experiment->base.error);

	experiment->profiles = profiles;
	experiment->saves_in_steps = true;
	if (!err)
		err = choose_commands(experiment, names, name_count, &commands, &chosen);
	if (!err)
		err = measure_missing(experiment, commands, chosen);
	for (size_t a = 0; a < chosen; a++)
		for (size_t b = 0; !err && b < chosen; b++)
			err = experiment_collect_pair(&experiment->base, commands[a].name,
						      commands[b].name, out, count);
	free(commands);
	profiles_free(profiles, experiment->profile_count);
	return err;
}
