#include "user/contention/experiment/command_phases.h"

#include <stdio.h>
#include <stdlib.h>

#include "user/base/clock.h"
#include "user/base/interrupt.h"
#include "user/base/memory.h"
#include "user/monitor/monitor.h"
#include "user/run/child.h"

/* On a crowded CPU, a phase goes on for up to so long until its stressor has had a turn. */
#define PATIENCE_NS NS_PER_S

struct member {
	struct tenant tenant;
	struct cell *cell;
	char *const *command; /* NULL for the crew. */
	const char *directory;
	int64_t work; /* Done since the last interval. */
};

struct rig {
	struct sandbox *sandbox;
	struct monitor *monitor;
	struct trace_header header; /* The monitor's, but never without a metric. */
	struct rig_sink sink;
	int64_t limit_ns;
	int phase_count;

	struct member **members; /* By rising id, as the samples of an interval are. */
	size_t member_count;
	struct interval interval; /* Has room for a sample of each. */

	struct crew *crew;
	struct child *crew_process;
	uint64_t crew_operations; /* At the end of the last interval. */
};

int rig_open(int64_t limit_ns, bool force_counters, struct rig_sink sink, struct rig **out,
	     struct error *error)
{
	const struct monitor_options options = { .watched_only = true,
						 .counters.forced = force_counters };
	struct rig *rig = xcalloc(1, sizeof(*rig));
	int err = sandbox_open(&rig->sandbox, error);

	if (!err)
		err = monitor_open(&options, &rig->monitor, error);
	if (err) {
		rig_close(rig, error);
		return err;
	}
	rig->header = *monitor_header(rig->monitor);
	if (rig->header.metric == METRIC_NONE)
		rig->header.metric = METRIC_CPU_TIME_PER_WORK;
	rig->limit_ns = limit_ns;
	rig->sink = sink;
	*out = rig;
	return 0;
}

void rig_close(struct rig *rig, struct error *error)
{
	if (!rig)
		return;
	child_stop(rig->crew_process, error);
	crew_free(rig->crew);
	monitor_close(rig->monitor);
	sandbox_close(rig->sandbox);
	for (size_t i = 0; i < rig->member_count; i++) {
		free(rig->members[i]->tenant.name);
		free(rig->members[i]->tenant.cgroup);
		free(rig->members[i]);
	}
	free(rig->members);
	free(rig->interval.samples);
	free(rig);
}

const struct trace_header *rig_header(const struct rig *rig)
{
	return &rig->header;
}

static int add_member(struct rig *rig, const char *name, struct member **out, struct error *error)
{
	struct member *member = xcalloc(1, sizeof(*member));
	const int err = sandbox_add(rig->sandbox, name, &member->cell, error);

	*APPEND(rig->members, rig->member_count) = member;
	if (err)
		return err;
	rig->interval.samples =
		xreallocarray(rig->interval.samples, rig->member_count, sizeof(struct sample));
	member->tenant.name = xstrdup(name);
	member->tenant.kind = "other";
	member->tenant.cgroup = xstrdup(cell_path(member->cell));
	*out = member;
	return monitor_watch(rig->monitor, member->tenant.cgroup, name, &member->tenant.id, error);
}

static int start_run(const struct rig *rig, const struct player *player, struct child **run,
		     struct error *error)
{
	const struct member *member = player->member;
	const cpu_set_t cpus = cpu_set_of(player->cpu);
	const struct child_spec spec = {
		.name = member->tenant.name,
		.command = member->command,
		.directory = member->directory,
		.cpus = &cpus,
		.limit_ns = rig->limit_ns,
	};

	return child_start(member->cell, &spec, run, error);
}

int rig_add_workload(struct rig *rig, const char *name, char *const *command, const char *directory,
		     int cpu, struct member **out, struct error *error)
{
	struct child *run = NULL;
	int err = party_check_name(name, error);

	if (!err)
		err = add_member(rig, name, out, error);
	if (err)
		return err;
	(*out)->command = command;
	(*out)->directory = directory;
	err = start_run(rig, &(struct player){ .member = *out, .cpu = cpu }, &run, error);
	if (!err)
		err = child_wait(&run, 1, INT64_MAX, error);
	child_stop(run, error);
	return err < 0 ? err : 0;
}

int rig_add_crew(struct rig *rig, const struct crew_plan *plan, struct member **out,
		 struct error *error)
{
	const int err = add_member(rig, CREW_NAME, out, error);

	return err ? err : crew_launch(plan, (*out)->cell, &rig->crew, &rig->crew_process, error);
}

static bool is_crew(const struct member *member)
{
	return !member->command;
}

const char *player_name(const struct player *player)
{
	return is_crew(player->member) ? stressor_name(player->stressor)
				       : player->member->tenant.name;
}

/* A run can be seen to end in an interval after the last in which it used the CPU. The monitor then
 * has no sample to carry the work, so the rig keeps its own. */
static void add_sample(struct rig *rig, struct member *member, const struct interval *counted)
{
	const struct sample *seen = interval_sample(counted, member->tenant.id);
	struct sample sample = seen ? *seen : monitor_idle_sample(rig->monitor);

	if (!seen && !member->work)
		return;
	sample.tenant = &member->tenant;
	sample.counts[COUNT_WORK] = member->work;
	member->work = 0;
	rig->interval.samples[rig->interval.sample_count++] = sample;
}

static int end_interval(struct rig *rig, struct error *error)
{
	const uint64_t operations = rig->crew ? crew_operations(rig->crew) : 0;
	struct interval *counted;
	const int err = monitor_read(rig->monitor, &counted, error);

	if (err)
		return err;
	rig->interval.start_ns = counted->start_ns;
	rig->interval.duration_ns = counted->duration_ns;
	rig->interval.lost_ns = counted->lost_ns;
	rig->interval.sample_count = 0;
	for (size_t i = 0; i < rig->member_count; i++) {
		if (is_crew(rig->members[i]))
			rig->members[i]->work = (int64_t)(operations - rig->crew_operations);
		add_sample(rig, rig->members[i], counted);
	}
	rig->crew_operations = operations;
	return 0;
}

static int hand_over(struct rig *rig, const char *label, struct error *error)
{
	rig->interval.phase = label;
	return rig->sink.take(rig->sink.context, &rig->interval, error);
}

static int record_interval(struct rig *rig, const char *label, struct error *error)
{
	const int err = end_interval(rig, error);

	return err ? err : hand_over(rig, label, error);
}

static char *next_label(struct rig *rig, const struct player *players, size_t count, bool finished)
{
	struct phase phase = { ++rig->phase_count, finished, .party_count = count };

	for (size_t i = 0; i < count; i++) {
		struct party *party = &phase.parties[i];

		snprintf(party->name, sizeof(party->name), "%s", player_name(&players[i]));
		party->tenant_id = players[i].member->tenant.id;
	}
	return phase_label(&phase);
}

/* A phase under way. */
struct play {
	const struct player *players;
	size_t count;
	struct child *runs[PARTIES_MAX];
	bool owes_run[PARTIES_MAX];
	int64_t start_ns, earliest_end_ns;
	uint64_t crew_operations; /* At the start. */
};

/* Starts each workload that is not running. */
static int start_runs(const struct rig *rig, struct play *play, struct error *error)
{
	int err = 0;

	for (size_t i = 0; !err && i < play->count; i++)
		if (!is_crew(play->players[i].member) && !play->runs[i])
			err = start_run(rig, &play->players[i], &play->runs[i], error);
	return err;
}

static bool is_running(const struct play *play)
{
	for (size_t i = 0; i < play->count; i++)
		if (play->runs[i])
			return true;
	return false;
}

static bool is_over(const struct play *play)
{
	for (size_t i = 0; i < play->count; i++)
		if (play->owes_run[i])
			return false;
	return monotonic_ns() >= play->earliest_end_ns;
}

/* Waits for the end of a run or, with none to wait for, for the end of the phase. */
static int await_run(struct play *play, struct error *error)
{
	int ended;

	if (!is_running(play))
		return interruptible_poll(NULL, 0, play->earliest_end_ns, error);
	ended = child_wait(play->runs, play->count, INT64_MAX, error);
	if (ended < 0)
		return ended;
	for (size_t i = 0; i < play->count; i++) {
		if (!is_crew(play->players[i].member) && !play->runs[i]) {
			play->players[i].member->work++;
			play->owes_run[i] = false;
		}
	}
	return 0;
}

/* A phase in which the stressor did nothing would void its trial. */
static void wait_for_crew(const struct rig *rig, struct play *play)
{
	const int64_t now_ns = monotonic_ns();

	if (rig->crew_operations != play->crew_operations || now_ns > play->start_ns + PATIENCE_NS)
		return;
	for (size_t i = 0; i < play->count; i++)
		if (is_crew(play->players[i].member))
			play->earliest_end_ns = now_ns + PHASE_MIN_NS;
}

static int measure(struct rig *rig, struct play *play, const char *label, struct error *error)
{
	bool over = false;
	int err = end_interval(rig, error); /* What came before belongs to no phase. */

	play->start_ns = monotonic_ns();
	play->earliest_end_ns = play->start_ns + PHASE_MIN_NS;
	play->crew_operations = rig->crew_operations;
	if (!err)
		err = start_runs(rig, play, error);
	if (!err)
		err = hand_over(rig, NULL, error);
	while (!err && !over) {
		err = await_run(play, error);
		if (!err)
			err = end_interval(rig, error);
		wait_for_crew(rig, play);
		over = is_over(play);
		/* Restart first: the other party must not be alone while the trace is written. */
		if (!err && !over)
			err = start_runs(rig, play, error);
		if (!err)
			err = hand_over(rig, label, error);
	}
	return err;
}

int rig_play(struct rig *rig, const struct player *players, size_t count, struct error *error)
{
	struct play play = { .players = players, .count = count };
	char *label = next_label(rig, players, count, false);
	enum stressor stressor = STRESSOR_IDLE;
	int err = 0;

	for (size_t i = 0; i < count; i++) {
		if (is_crew(players[i].member))
			stressor = players[i].stressor;
		else
			play.owes_run[i] = true;
	}
	if (rig->crew)
		err = crew_switch_warm(rig->crew, stressor, error);
	if (!err)
		err = measure(rig, &play, label, error);
	for (size_t i = 0; i < count; i++) {
		const int stopped = child_stop(play.runs[i], error);

		err = err ? err : stopped;
	}
	free(label);
	return err;
}

int rig_pause(struct rig *rig, struct error *error)
{
	return record_interval(rig, NULL, error);
}

int rig_mark_finished(struct rig *rig, const struct player *players, size_t count,
		      struct error *error)
{
	char *label = next_label(rig, players, count, true);
	const int err = record_interval(rig, label, error);

	free(label);
	return err;
}
