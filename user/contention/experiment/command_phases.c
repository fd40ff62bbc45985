#include "user/contention/experiment/command_phases.h"

#include <stdlib.h>

#include "user/base/interrupt.h"
#include "user/base/memory.h"

/* On a crowded CPU, a phase goes on for up to so long until its stressor has had a turn. */
#define PATIENCE_NS NS_PER_S

static int add_member(struct command_experiment *experiment, const char *name,
		      struct participant *out)
{
	struct owned_tenant *member = xcalloc(1, sizeof(*member));
	int err = sandbox_add(experiment->base.sandbox, name, &member->subgroup,
			      experiment->base.error);

	*APPEND(experiment->members, experiment->member_count) = member;
	if (err)
		return err;
	experiment->interval.samples = xreallocarray(
		experiment->interval.samples, experiment->member_count, sizeof(struct sample));
	member->tenant.name = xstrdup(name);
	member->tenant.kind = "other";
	member->tenant.cgroup = xstrdup(subgroup_path(member->subgroup));
	err = monitor_watch(experiment->base.monitor, member->tenant.cgroup, name,
			    &member->tenant.id, experiment->base.error);
	*out = (struct participant){ name, STRESSOR_IDLE, member->tenant.id, .member = member };
	return err;
}

static int start_run(const struct command_experiment *experiment,
		     const struct participant *participant, struct child **run)
{
	const struct owned_tenant *member = participant->member;
	const cpu_set_t cpus = cpu_set_of(participant->cpu);
	const struct child_spec spec = {
		.name = member->tenant.name,
		.command = member->command,
		.directory = member->directory,
		.cpus = &cpus,
		.limit_ns = experiment->base.options.limit_ns,
	};

	return child_start(member->subgroup, &spec, run, experiment->base.error);
}

int command_phases_add(struct command_experiment *experiment, const char *name,
		       char *const *command, const char *directory, int cpu,
		       struct participant *out)
{
	struct child *run = NULL;
	int err = phase_check_name(name, experiment->base.error);

	if (!err)
		err = add_member(experiment, name, out);
	if (err)
		return err;
	out->cpu = cpu;
	out->member->command = command;
	out->member->directory = directory;
	err = start_run(experiment, out, &run);
	if (!err)
		err = child_wait(&run, 1, INT64_MAX, experiment->base.error);
	child_stop(run, experiment->base.error);
	return err < 0 ? err : 0;
}

int command_phases_add_stressors(struct command_experiment *experiment, struct participant *out)
{
	struct stressor_group_plan plan = { .cpus = experiment->layout.neighbour_cpus,
					    .node = experiment->layout.node };
	int err = experiment_working_sets(&experiment->base, experiment->layout.victim_cpu,
					  &plan.sets);

	if (!err)
		err = add_member(experiment, STRESSORS_NAME, out);
	return err ? err
		   : stressor_group_launch(&plan, out->member->subgroup, &experiment->group,
					   &experiment->stressor_process, experiment->base.error);
}

static bool is_stressor(const struct owned_tenant *member)
{
	return !member->command;
}

/* A run can be seen to end in an interval after the last in which it used the CPU. The monitor then
 * has no sample to carry the work, so the experiment keeps its own. */
static void add_sample(struct command_experiment *experiment, struct owned_tenant *member,
		       const struct interval *counted)
{
	const struct sample *seen = interval_sample(counted, member->tenant.id);
	struct sample sample = seen ? *seen : monitor_idle_sample(experiment->base.monitor);

	if (!seen && !member->work)
		return;
	sample.tenant = &member->tenant;
	sample.counts[COUNT_WORK] = member->work;
	member->work = 0;
	experiment->interval.samples[experiment->interval.sample_count++] = sample;
}

static int end_interval(struct command_experiment *experiment)
{
	const uint64_t operations =
		experiment->group ? stressor_group_operations(experiment->group) : 0;
	struct interval *counted;
	const int err = monitor_read(experiment->base.monitor, &counted, experiment->base.error);

	if (err)
		return err;
	experiment->interval.start_ns = counted->start_ns;
	experiment->interval.duration_ns = counted->duration_ns;
	experiment->interval.lost_ns = counted->lost_ns;
	experiment->interval.stolen_ns = counted->stolen_ns;
	experiment->interval.sample_count = 0;
	for (size_t i = 0; i < experiment->member_count; i++) {
		if (is_stressor(experiment->members[i]))
			experiment->members[i]->work =
				(int64_t)(operations - experiment->operations);
		add_sample(experiment, experiment->members[i], counted);
	}
	experiment->operations = operations;
	return 0;
}

static int record(struct command_experiment *experiment, const char *label)
{
	experiment->interval.phase = label;
	return experiment_record(&experiment->base, &experiment->interval);
}

/* A phase under way. */
struct command_phase {
	const struct participant *participants;
	size_t count;
	struct child *runs[PARTICIPANTS_MAX];
	bool owes_run[PARTICIPANTS_MAX];
	int64_t start_ns, earliest_end_ns;
	uint64_t operations; /* Of the stressors, at the start. */
};

/* Starts each workload that is not running. */
static int start_runs(const struct command_experiment *experiment, struct command_phase *phase)
{
	int err = 0;

	for (size_t i = 0; !err && i < phase->count; i++)
		if (!is_stressor(phase->participants[i].member) && !phase->runs[i])
			err = start_run(experiment, &phase->participants[i], &phase->runs[i]);
	return err;
}

static bool is_running(const struct command_phase *phase)
{
	for (size_t i = 0; i < phase->count; i++)
		if (phase->runs[i])
			return true;
	return false;
}

static bool is_over(const struct command_phase *phase)
{
	for (size_t i = 0; i < phase->count; i++)
		if (phase->owes_run[i])
			return false;
	return monotonic_ns() >= phase->earliest_end_ns;
}

/* Waits for the end of a run or, with none to wait for, for the end of the phase. */
static int await_run(const struct command_experiment *experiment, struct command_phase *phase)
{
	int ended;

	if (!is_running(phase))
		return interruptible_poll(NULL, 0, phase->earliest_end_ns, experiment->base.error);
	ended = child_wait(phase->runs, phase->count, INT64_MAX, experiment->base.error);
	if (ended < 0)
		return ended;
	for (size_t i = 0; i < phase->count; i++) {
		if (!is_stressor(phase->participants[i].member) && !phase->runs[i]) {
			phase->participants[i].member->work++;
			phase->owes_run[i] = false;
		}
	}
	return 0;
}

/* A phase in which the stressor did nothing would void its trial. */
static void wait_for_stressor(const struct command_experiment *experiment,
			      struct command_phase *phase)
{
	const int64_t now_ns = monotonic_ns();

	if (experiment->operations != phase->operations || now_ns > phase->start_ns + PATIENCE_NS)
		return;
	for (size_t i = 0; i < phase->count; i++)
		if (is_stressor(phase->participants[i].member))
			phase->earliest_end_ns = now_ns + PHASE_MIN_NS;
}

static int measure(struct command_experiment *experiment, struct command_phase *phase,
		   const char *label)
{
	bool over = false;
	int err = end_interval(experiment); /* What came before belongs to no phase. */

	phase->start_ns = monotonic_ns();
	phase->earliest_end_ns = phase->start_ns + PHASE_MIN_NS;
	phase->operations = experiment->operations;
	if (!err)
		err = start_runs(experiment, phase);
	if (!err)
		err = record(experiment, NULL);
	while (!err && !over) {
		err = await_run(experiment, phase);
		if (!err)
			err = end_interval(experiment);
		wait_for_stressor(experiment, phase);
		over = is_over(phase);
		/* Restart first: the other participant must not be alone while the trace is
		 * written. */
		if (!err && !over)
			err = start_runs(experiment, phase);
		if (!err)
			err = record(experiment, label);
	}
	return err;
}

int command_phases_run(struct command_experiment *experiment,
		       const struct participant *participants, size_t count)
{
	struct command_phase phase = { .participants = participants, .count = count };
	char *label = experiment_next_label(&experiment->base, participants, count, false);
	enum stressor stressor = STRESSOR_IDLE;
	int err = 0;

	for (size_t i = 0; i < count; i++) {
		if (is_stressor(participants[i].member))
			stressor = participants[i].stressor;
		else
			phase.owes_run[i] = true;
	}
	if (experiment->group)
		err = stressor_group_switch_warm(experiment->group, stressor,
						 experiment->base.error);
	if (!err)
		err = measure(experiment, &phase, label);
	for (size_t i = 0; i < count; i++) {
		const int stopped = child_stop(phase.runs[i], experiment->base.error);

		err = err ? err : stopped;
	}
	free(label);
	return err;
}

int command_phases_end(struct command_experiment *experiment)
{
	const int err = end_interval(experiment);

	return err ? err : record(experiment, NULL);
}

int command_phases_finish(struct command_experiment *experiment,
			  const struct participant *participants, size_t count)
{
	char *label = experiment_next_label(&experiment->base, participants, count, true);
	int err = end_interval(experiment);

	if (!err)
		err = record(experiment, label);
	free(label);
	return err;
}
