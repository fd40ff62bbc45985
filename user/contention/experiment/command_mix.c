#include "user/contention/experiment/command_measure.h"

#include <stdlib.h>
#include <string.h>

#include "user/base/clock.h"
#include "user/base/error.h"
#include "user/base/memory.h"
#include "user/contention/profiles/mix.h"
#include "user/stats/trials.h"

struct cast {
	struct profile *profiles[PARTIES_MAX]; /* The victim comes first. */
	struct player players[PARTIES_MAX];
	size_t count;
};

static int cast_add(const struct lab *lab, struct cast *cast, const char *name)
{
	struct profile *profile;
	int err;

	if (cast->count == PARTIES_MAX)
		return fail(lab->error, -EINVAL, "a measured mix has at most %d aggressors",
			    PARTIES_MAX - 1);
	err = store_profile(lab->store, &lab->conditions, name, &profile, lab->error);
	if (err)
		return err;
	cast->profiles[cast->count++] = profile;
	if (!profile || !profile->command)
		return fail(lab->error, -ENOENT,
			    "%s has no profile of a command '%s' for this host with sharing %s; "
			    "make one with cotenant profile",
			    store_path(lab->store), name, lab->conditions.sharing);
	return lab_check_program(lab, profile);
}

/* Each aggressor gets the next of the neighbour's CPUs, round and round. */
static int enlist(struct lab *lab, struct cast *cast)
{
	int cpu = lab->seating.victim_cpu, err = 0;

	for (size_t i = 0; !err && i < cast->count; i++) {
		const struct profile *profile = cast->profiles[i];

		cast->players[i].cpu = cpu;
		err = rig_add_workload(lab->rig, profile->name, profile->command,
				       profile->directory, cpu, &cast->players[i].member,
				       lab->error);
		do
			cpu = (cpu + 1) % CPU_SETSIZE;
		while (!CPU_ISSET(cpu, &lab->seating.neighbour_cpus));
	}
	return err;
}

static int run_trial(struct rig *rig, const struct cast *cast, struct error *error)
{
	int err = rig_play(rig, cast->players, 1, error);

	if (!err)
		err = rig_play(rig, cast->players, cast->count, error);
	if (!err)
		err = rig_play(rig, cast->players, 1, error);
	return err ? err : rig_pause(rig, error);
}

static int measure(struct lab *lab, struct cast *cast)
{
	int err = enlist(lab, cast);
	const int64_t end_ns = monotonic_ns() + lab->options.budget_ns;

	lab->profiles = cast->profiles;
	lab->profile_count = cast->count;
	if (!err)
		err = lab_begin(lab, NULL, NULL);
	for (size_t i = 0; !err && i < TRIALS_MAX && (i < TRIALS_MIN || monotonic_ns() < end_ns);
	     i++)
		err = run_trial(lab->rig, cast, lab->error);
	return err ? err : rig_mark_finished(lab->rig, cast->players, cast->count, lab->error);
}

int measure_mix(struct lab *lab, const char *victim, const char *aggressors, struct measurement *pd)
{
	char *names = xstrdup(aggressors), *rest = names;
	struct cast cast = { 0 };
	int found = 0, err = cast_add(lab, &cast, victim);

	while (!err && rest)
		err = cast_add(lab, &cast, mix_next_name(&rest));
	if (!err && cast.count < 3)
		err = fail(lab->error, -EINVAL,
			   "a mix has two aggressors or more; for a pair, use `corun %s %s`",
			   victim, aggressors);
	if (!err && !lab->options.force)
		found = store_pair(lab->store, &lab->conditions, victim, aggressors, pd,
				   lab->error);
	if (found > 0 && lab->options.trace)
		err = fail(
			lab->error, -EEXIST,
			"%s has this mix, and a trace takes a new measurement; replace it with %s",
			store_path(lab->store), setting_name(lab->error, SETTING_FORCE));
	else if (found > 0)
		note(lab->error, "using the saved mix; %s measures it again",
		     setting_name(lab->error, SETTING_FORCE));
	if (!err && !found)
		err = measure(lab, &cast);
	if (!err && !found)
		found = store_pair(lab->store, &lab->conditions, victim, aggressors, pd,
				   lab->error);
	for (size_t i = 0; i < cast.count; i++)
		profile_free(cast.profiles[i]);
	free(names);
	return found < 0 ? found : err;
}
