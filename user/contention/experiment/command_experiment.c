#include "user/contention/experiment/command_experiment.h"

#include <stdlib.h>

#include "user/base/error.h"
#include "user/base/interrupt.h"
#include "user/contention/experiment/schedule.h"

static int take_interval(void *context, const struct interval *interval, struct error *error)
{
	struct lab *lab = context;
	const int err = tally_add(lab->tally, interval, error);

	return err || !lab->trace ? err : trace_append(lab->trace, interval, error);
}

static void say_seating(const struct seating *seating, struct error *error)
{
	char *cpus = cpu_list_text(&seating->neighbour_cpus);

	note(error, "sharing: %s (the workload on CPU %d, its neighbour on CPU %s)%s%s",
	     sharing_name(seating->sharing), seating->victim_cpu, cpus,
	     seating->reason ? ", the default because " : "",
	     seating->reason ? seating->reason : "");
	free(cpus);
}

/* Keeps this process's own work out of the caches under test, if it is allowed any other CPU. */
static void stand_aside(const struct seating *seating)
{
	cpu_set_t taken = seating->neighbour_cpus;

	CPU_SET(seating->victim_cpu, &taken);
	cpu_set_avoid(&taken);
}

int lab_open(const struct lab_options *options, struct lab *lab, struct error *error)
{
	int err;

	*lab = (struct lab){ .error = error, .options = *options };
	interrupt_catch();
	err = topology_load(&lab->topology, error);
	if (!err)
		err = seating_choose(&lab->topology, &options->seating, &lab->seating, error);
	if (!err)
		err = rig_open(options->limit_ns, options->force_counters,
			       (struct rig_sink){ take_interval, lab }, &lab->rig, error);
	if (!err)
		err = store_open(options->store, DATABASE_WRITE, &lab->store, error);
	if (err)
		return err;
	lab->conditions = (struct conditions){
		.metric = metric_name(rig_header(lab->rig)->metric),
		.host_type = lab->topology.host_type,
		.sharing = sharing_name(lab->seating.sharing),
	};
	say_seating(&lab->seating, error);
	return 0;
}

/* A profile's stressors take turns until its end, so none of them is finished before it is. */
static int say_interrupted(const struct lab *lab)
{
	const char *rest = "the same command does the rest";

	if (!lab->saves_in_steps)
		return fail(lab->error, -EINTR,
			    "interrupted; this measurement is saved only whole, so the next "
			    "one starts from the beginning");
	if (lab->options.force)
		rest = "the other pairs are as they were; --force would measure them all again";
	else if (lab->options.trace)
		rest = "the same command with another -o does the rest";
	return fail(lab->error, -EINTR, "interrupted; what was finished is in %s, and %s",
		    store_path(lab->store), rest);
}

int lab_close(struct lab *lab, int err)
{
	int finished;

	rig_close(lab->rig, lab->error);
	finished = trace_finish(lab->trace, lab->error);
	if (err == -EINTR && lab->store)
		err = say_interrupted(lab);
	tally_free(lab->tally);
	fingerprint_release(&lab->fingerprint);
	store_close(lab->store);
	topology_free(&lab->topology);
	return err ? err : finished;
}

int lab_check_program(const struct lab *lab, const struct profile *profile)
{
	struct fingerprint now = { .directory = profile->directory };
	const char *edited;
	int err = 0;

	if (!profile->fingerprint) {
		note(lab->error,
		     "the profile of %s has no fingerprint, so an edit of its program goes "
		     "unnoticed",
		     profile->name);
		return 0;
	}
	fingerprint_add(&now, profile->command);
	edited = fingerprint_edited(&now, profile->fingerprint);
	if (edited)
		err = fail(lab->error, -ESTALE,
			   "%s: '%s' has changed since '%s' was profiled; restore it, or profile "
			   "again: under another name, or with %s, which drops its pairs",
			   store_path(lab->store), edited, profile->name,
			   setting_name(lab->error, SETTING_FORCE));
	fingerprint_release(&now);
	return err;
}

int lab_begin(struct lab *lab, char *const *command, const char *directory)
{
	const struct tally_setup setup = {
		.source = "the experiment",
		.store = lab->store,
		.conditions = lab->conditions,
		.width = lab->seating.width,
		.command = command,
		.directory = directory,
		.fingerprint = &lab->fingerprint,
		.force = lab->options.force,
		.profiles = lab->profiles,
		.profile_count = lab->profile_count,
	};
	int err;

	stand_aside(&lab->seating);
	lab->tally = tally_new(&setup);
	if (!lab->options.trace)
		return 0;
	err = trace_create(lab->options.trace, rig_header(lab->rig), lab->options.force,
			   &lab->trace, lab->error);
	return err ? err : replay_prepare(lab->trace, &setup, lab->error);
}

int lab_working_sets(struct store *store, const struct topology *topology, int cpu,
		     struct working_sets *sets, struct error *error)
{
	int err = store_working_sets(store, topology->host_type, sets, error);

	if (err)
		return err < 0 ? err : 0;
	err = working_sets_find(topology, cpu, sets, error);
	return err ? err : store_save_working_sets(store, topology->host_type, sets, error);
}

struct run {
	struct lab *lab;
	const struct series *series;
};

static int run_trial(void *context, const struct trial *trial, double *spread, struct error *error)
{
	const struct run *run = context;
	const struct series *series = run->series;
	const struct player pair[] = { series->subject, series->neighbours[trial->neighbour] };
	const size_t first = trial->subject_first ? 0 : 1;
	struct rig *rig = run->lab->rig;
	int err = trial->shares_first ? 0 : rig_play(rig, &pair[first], 1, error);

	if (!err)
		err = rig_play(rig, pair, 2, error);
	if (!err)
		err = rig_play(rig, &pair[1 - first], 1, error);
	if (!err)
		err = rig_pause(rig, error);
	fingerprint_drop_outputs(&run->lab->fingerprint, error);
	*spread = tally_spread(run->lab->tally, player_name(&pair[0]), player_name(&pair[1]));
	if (!err && trial->last && series->finished)
		err = series->finished(series->context, pair, error);
	return err;
}

int lab_run(struct lab *lab, const struct series *series)
{
	return schedule_run(player_name(&series->subject), series->neighbour_count,
			    series->budget_ns, run_trial, &(struct run){ lab, series }, lab->error);
}
