/* The phases of a visit. Each becomes one labelled interval. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#include "user/base/clock.h"
#include "user/base/error.h"
#include "user/contention/experiment/pause.h"
#include "user/contention/experiment/schedule.h"
#include "user/contention/experiment/tenant_experiment.h"

/* A phase waits this long, and so many of its usual periods, for a count of work to rise. */
#define PATIENCE_NS NS_PER_S
#define PATIENCE_PERIODS 8
#define BARREN_PHASES_MAX 3
#define EXPIRED_PAUSES_MAX 5

enum cast {
	CAST_SUBJECT = 1,
	CAST_NEIGHBOUR = 2,
	CAST_BOTH = 3,
};

/* A count of work rises in steps, so its tenant is measured from one step to a later one. */
enum stage {
	STAGE_BEFORE,
	STAGE_MEASURED,
	STAGE_AFTER,
};

struct part {
	const struct actor *actor;
	struct work_count *work;
	enum stage stage;
	bool steps; /* To the next stage, at the next read of the monitor. */
	int64_t begun_ns, first_total, total;
	struct sample sum;
};

struct scene {
	struct part parts[VISIT_TARGETS_MAX + 1];
	size_t count;
	const struct actor *stressor;  /* Or NULL. */
	const struct resident *paused; /* Or NULL. */
	size_t paused_count;
	int64_t earliest_end_ns, latest_end_ns;
	struct interval whole;
};

static int poll_work(const struct visit *visit, struct part *part)
{
	const int64_t before = part->total;
	int err;

	if (!part->work || part->stage == STAGE_AFTER)
		return 0;
	err = work_count_read(part->work, &part->total, visit->error);
	part->steps = part->total != before && (part->stage == STAGE_BEFORE ||
						monotonic_ns() >= part->begun_ns + visit->phase_ns);
	return err;
}

static void step(struct part *part)
{
	if (part->stage == STAGE_BEFORE) {
		part->begun_ns = monotonic_ns();
		part->first_total = part->total;
	} else {
		part->sum.counts[COUNT_WORK] = part->total - part->first_total;
	}
	part->stage++;
	part->steps = false;
}

static int take_counts(struct visit *visit, struct scene *scene)
{
	struct interval *interval;
	const int err = monitor_read(visit->monitor, &interval, visit->error);

	if (err)
		return err;
	if (scene->stressor)
		pickets_count(visit->pickets, interval);
	scene->whole.duration_ns += interval->duration_ns;
	scene->whole.lost_ns += interval->lost_ns;
	for (struct part *part = scene->parts; part < scene->parts + scene->count; part++) {
		const struct resident *resident = part->actor->resident;
		const struct sample *sample =
			resident ? interval_sample(interval, resident->tenant.id) : NULL;

		if (sample && part->stage == STAGE_MEASURED)
			sample_add(&part->sum, sample);
		if (part->steps)
			step(part);
	}
	/* A pause relieves the bystanders, and would hide what they suffer in the other phases. */
	if (scene->paused_count)
		return 0;
	return bystanders_check(visit->bystanders, interval, scene->stressor, visit->error);
}

static int begin_scene(struct visit *visit, struct scene *scene)
{
	struct interval *before;
	int64_t period_ns = 0;
	int err = 0;

	for (struct part *part = scene->parts; !err && part < scene->parts + scene->count; part++) {
		if (!part->work)
			continue;
		period_ns = MAX(period_ns, work_count_period_ns(part->work));
		err = work_count_read(part->work, &part->total, visit->error);
	}
	if (!err)
		err = monitor_read(visit->monitor, &before, visit->error);
	if (err)
		return err;
	if (scene->stressor)
		pickets_count(visit->pickets, NULL);
	scene->whole.start_ns = before->start_ns + before->duration_ns;
	scene->earliest_end_ns = monotonic_ns() + visit->phase_ns;
	scene->latest_end_ns = scene->earliest_end_ns + PATIENCE_NS + PATIENCE_PERIODS * period_ns;
	return 0;
}

/* Sleeps until it is time to look at the counts of work, or with none to the end. */
static int rest(struct visit *visit, const struct scene *scene)
{
	int64_t wake_ns = scene->earliest_end_ns;

	for (size_t i = 0; i < scene->count; i++)
		if (scene->parts[i].work)
			wake_ns = monotonic_ns() + work_count_rest_ns(scene->parts[i].work);
	return monitor_wait(visit->monitor, wake_ns, visit->error);
}

static int measure(struct visit *visit, struct scene *scene)
{
	int err = begin_scene(visit, scene);

	for (bool over = false; !err && !over && !pause_has_expired();) {
		bool steps = false, done = true;

		err = rest(visit, scene);
		for (size_t i = 0; !err && i < scene->count; i++) {
			struct part *part = &scene->parts[i];

			err = poll_work(visit, part);
			steps |= part->steps;
			done &= !part->work || part->stage + part->steps == STAGE_AFTER;
		}
		over = monotonic_ns() >= (done ? scene->earliest_end_ns : scene->latest_end_ns);
		if (!err && (steps || over))
			err = take_counts(visit, scene);
	}
	return err;
}

/* Nobody stays paused or stressed while anything is written, whatever happens. */
static int perform(struct visit *visit, struct scene *scene)
{
	int err = pause_begin(scene->paused, scene->paused_count, visit->pause_limit_ns,
			      visit->error),
	    resumed;

	if (!err && scene->stressor)
		err = pickets_start(visit->pickets, scene->stressor->stressor,
				    scene->count == 1 && !scene->paused, visit->error);
	if (!err)
		err = measure(visit, scene);
	resumed = pause_end(visit->error);
	if (!err && scene->stressor)
		err = pickets_stop(visit->pickets, visit->error);
	return err ? err : resumed;
}

/* A phase whose pause expired is void. It is played again, once the tenants have run as long. */
static int perform_whole(struct visit *visit, struct scene *scene)
{
	const struct scene fresh = *scene;

	for (int tries = 1;; tries++) {
		int err = perform(visit, scene);

		if (err || !pause_has_expired())
			return err;
		for (size_t i = 0; !err && i < visit->resident_count; i++)
			err = resident_check_alive(&visit->residents[i], visit->error);
		if (!err && tries == EXPIRED_PAUSES_MAX)
			err = fail(
				visit->error, -ETIMEDOUT,
				"%d pauses of %s in a row reached their limit before a phase was "
				"measured; check that the tenants get CPU time, and that each "
				"count "
				"of work keeps rising and is quick to read",
				tries, scene->paused->tenant.name);
		if (!err)
			err = monitor_wait(visit->monitor, monotonic_ns() + visit->pause_limit_ns,
					   visit->error);
		if (err)
			return err;
		*scene = fresh;
	}
}

static int check_part(struct visit *visit, struct part *part)
{
	unsigned *barren = &visit->barren_phases[part->actor->resident - visit->residents];
	const int err = resident_check_alive(part->actor->resident, visit->error);

	if (err || !part->work)
		return err;
	if (part->stage == STAGE_AFTER) {
		*barren = 0;
		return 0;
	}
	part->sum.counts[COUNT_WORK] = 0;
	if (++*barren == BARREN_PHASES_MAX)
		return fail(visit->error, -ENODATA,
			    "the count of work of %s stands still; keep it busy",
			    part->actor->resident->tenant.name);
	return 0;
}

static int hand_over(struct visit *visit, const struct scene *scene, bool finished)
{
	struct phase phase = { ++visit->phase_count, finished, .party_count = scene->count };
	const bool swapped = scene->count == 2 &&
			     scene->parts[0].sum.tenant->id > scene->parts[1].sum.tenant->id;
	struct interval interval = scene->whole;
	struct sample samples[2];
	char *label;
	int err;

	for (size_t i = 0; i < scene->count; i++) {
		const struct part *part = &scene->parts[i];

		snprintf(phase.parties[i].name, sizeof(phase.parties[i].name), "%s",
			 part->actor->name);
		phase.parties[i].tenant_id = part->sum.tenant->id;
		samples[swapped ? 1 - i : i] = part->sum;
	}
	interval.phase = label = phase_label(&phase);
	interval.samples = samples;
	interval.sample_count = finished ? 0 : scene->count;
	err = tally_add(visit->tally, &interval, visit->error);
	if (!err && visit->trace)
		err = trace_append(visit->trace, &interval, visit->error);
	free(label);
	return err;
}

static void add_part(const struct visit *visit, struct scene *scene, const struct actor *actor)
{
	const struct resident *resident = actor->resident;
	struct part *part = &scene->parts[scene->count++];

	*part = (struct part){ .actor = actor,
			       .work = resident ? resident->work : NULL,
			       .sum = monitor_idle_sample(visit->monitor) };
	part->stage = part->work ? STAGE_BEFORE : STAGE_MEASURED;
	part->sum.counts[COUNT_WORK] = UNKNOWN;
	if (resident)
		part->sum.tenant = &resident->tenant;
	else
		scene->stressor = actor;
}

static struct scene cast_scene(const struct visit *visit, const struct actor pair[2],
			       enum cast cast)
{
	struct scene scene = { 0 };

	for (size_t i = 0; i < 2; i++) {
		if (cast & 1U << i) {
			add_part(visit, &scene, &pair[i]);
		} else if (visit->options.allow_pause && pair[i].resident) {
			scene.paused = pair[i].resident;
			scene.paused_count = 1;
		}
	}
	return scene;
}

/* A stressor's part is the last. */
static int enact(struct visit *visit, struct scene *scene)
{
	struct sample met = { 0 };
	int err = perform_whole(visit, scene);

	for (size_t i = 0; !err && i < scene->count; i++) {
		struct part *part = &scene->parts[i];

		if (part->actor->resident)
			err = check_part(visit, part);
		else
			part->sum = pickets_sample(visit->pickets, i ? &met : NULL);
		sample_add(&met, &part->sum);
	}
	return err;
}

static int play(struct visit *visit, const struct actor pair[2], enum cast cast)
{
	struct scene scene = cast_scene(visit, pair, cast);
	const int err = enact(visit, &scene);

	return err ? err : hand_over(visit, &scene, false);
}

int visit_play_all(struct visit *visit, bool residents, enum stressor stressor,
		   struct sample *samples)
{
	const size_t count = visit->resident_count, first = residents ? 0 : count;
	struct actor actors[VISIT_TARGETS_MAX + 1];
	struct scene scene = { 0 };
	int err;

	for (size_t i = first; i < count + (stressor != STRESSOR_IDLE); i++) {
		actors[i] = (struct actor){ .resident = i < count ? &visit->residents[i] : NULL,
					    .stressor = stressor };
		add_part(visit, &scene, &actors[i]);
	}
	if (!residents && visit->options.allow_pause) {
		scene.paused = visit->residents;
		scene.paused_count = count;
	}
	err = enact(visit, &scene);
	for (size_t i = 0; i < scene.count; i++) /* With time lost, no cost is known. */
		samples[first + i] =
			scene.whole.lost_ns ? (struct sample){ 0 } : scene.parts[i].sum;
	return err;
}

static int mark_finished(struct visit *visit, const struct actor pair[2])
{
	struct scene scene = cast_scene(visit, pair, pair[1].resident ? CAST_BOTH : CAST_SUBJECT);
	struct interval *interval;
	const int err = monitor_read(visit->monitor, &interval, visit->error);

	if (err)
		return err;
	scene.whole = *interval;
	return hand_over(visit, &scene, true);
}

/* What schedule_run() needs to play a trial. */
struct run {
	struct visit *visit;
	const struct actor *subject, *neighbours;
};

static int run_trial(void *context, const struct trial *trial, double *spread,
		     struct error *error __attribute__((unused)))
{
	const struct run *run = context;
	const struct actor pair[] = { *run->subject, run->neighbours[trial->neighbour] };
	const enum cast first = trial->subject_first ? CAST_SUBJECT : CAST_NEIGHBOUR;
	int err = trial->shares_first ? 0 : play(run->visit, pair, first);

	if (!err)
		err = play(run->visit, pair, CAST_BOTH);
	if (!err)
		err = play(run->visit, pair, CAST_BOTH ^ first);
	*spread = tally_spread(run->visit->tally, pair[0].name, pair[1].name);
	return err;
}

int visit_run(struct visit *visit, const struct actor *subject, const struct actor *neighbours,
	      size_t neighbour_count)
{
	struct run run = { visit, subject, neighbours };
	const int err = schedule_run(subject->name, neighbour_count, visit->options.lab.budget_ns,
				     run_trial, &run, visit->error);

	return err ? err : mark_finished(visit, (struct actor[]){ *subject, neighbours[0] });
}
