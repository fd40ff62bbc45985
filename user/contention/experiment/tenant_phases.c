#include "user/contention/experiment/tenant_phases.h"

#include <stdlib.h>
#include <sys/param.h>

#include "user/contention/experiment/pause.h"

/* A phase waits this long, and so many of its usual periods, for a count of work to rise. */
#define PATIENCE_NS NS_PER_S
#define PATIENCE_PERIODS 8
#define BARREN_PHASES_MAX 3
#define EXPIRED_PAUSES_MAX 5

/* A count of work rises in steps, so its tenant is measured from one step to a later one. */
enum count_stage {
	STAGE_BEFORE,
	STAGE_MEASURED,
	STAGE_AFTER,
};

struct phase_part {
	const struct participant *participant;
	struct work_count *work;
	enum count_stage stage;
	bool steps; /* To the next stage, at the next read of the monitor. */
	int64_t begun_ns, first_total, total;
	struct sample sum;
};

struct tenant_phase {
	struct phase_part parts[TENANT_TARGETS_MAX + 1];
	size_t count;
	const struct participant *stressor;  /* Or NULL. */
	const struct running_tenant *paused; /* Or NULL. */
	size_t paused_count;
	int64_t earliest_end_ns, latest_end_ns;
	struct interval whole;
};

static int poll_work(const struct tenant_experiment *experiment, struct phase_part *part)
{
	const int64_t before = part->total;
	int err;

	if (!part->work || part->stage == STAGE_AFTER)
		return 0;
	err = work_count_read(part->work, &part->total, experiment->base.error);
	part->steps =
		part->total != before && (part->stage == STAGE_BEFORE ||
					  monotonic_ns() >= part->begun_ns + experiment->phase_ns);
	return err;
}

static void step(struct phase_part *part)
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

static int take_counts(struct tenant_experiment *experiment, struct tenant_phase *phase)
{
	struct interval *interval;
	const int err = monitor_read(experiment->base.monitor, &interval, experiment->base.error);

	if (err)
		return err;
	if (phase->stressor)
		stressor_groups_count(&experiment->groups, interval);
	phase->whole.duration_ns += interval->duration_ns;
	phase->whole.lost_ns += interval->lost_ns;
	phase->whole.stolen_ns = count_sum(phase->whole.stolen_ns, interval->stolen_ns);
	for (struct phase_part *part = phase->parts; part < phase->parts + phase->count; part++) {
		const struct running_tenant *running = part->participant->running;
		const struct sample *sample =
			running ? interval_sample(interval, running->tenant.id) : NULL;

		if (sample && part->stage == STAGE_MEASURED)
			sample_add(&part->sum, sample);
		if (part->steps)
			step(part);
	}
	/* A pause relieves the bystanders, and would hide what they suffer in the other phases. */
	if (phase->paused_count)
		return 0;
	return bystanders_check(&experiment->bystanders, interval, phase->stressor,
				experiment->base.error);
}

static int begin_phase(struct tenant_experiment *experiment, struct tenant_phase *phase)
{
	struct interval *before;
	int64_t period_ns = 0;
	int err = 0;

	for (struct phase_part *part = phase->parts; !err && part < phase->parts + phase->count;
	     part++) {
		if (!part->work)
			continue;
		period_ns = MAX(period_ns, work_count_period_ns(part->work));
		err = work_count_read(part->work, &part->total, experiment->base.error);
	}
	if (!err)
		err = monitor_read(experiment->base.monitor, &before, experiment->base.error);
	if (err)
		return err;
	if (phase->stressor)
		stressor_groups_count(&experiment->groups, NULL);
	phase->whole.start_ns = before->start_ns + before->duration_ns;
	phase->earliest_end_ns = monotonic_ns() + experiment->phase_ns;
	phase->latest_end_ns = phase->earliest_end_ns + PATIENCE_NS + PATIENCE_PERIODS * period_ns;
	return 0;
}

/* Sleeps until it is time to look at the counts of work, or with none to the end. */
static int rest(struct tenant_experiment *experiment, const struct tenant_phase *phase)
{
	int64_t wake_ns = phase->earliest_end_ns;

	for (size_t i = 0; i < phase->count; i++)
		if (phase->parts[i].work)
			wake_ns = monotonic_ns() + work_count_rest_ns(phase->parts[i].work);
	return monitor_wait(experiment->base.monitor, wake_ns, experiment->base.error);
}

static int measure(struct tenant_experiment *experiment, struct tenant_phase *phase)
{
	int err = begin_phase(experiment, phase);

	for (bool over = false; !err && !over && !pause_has_expired();) {
		bool steps = false, done = true;

		err = rest(experiment, phase);
		for (size_t i = 0; !err && i < phase->count; i++) {
			struct phase_part *part = &phase->parts[i];

			err = poll_work(experiment, part);
			steps |= part->steps;
			done &= !part->work || part->stage + part->steps == STAGE_AFTER;
		}
		over = monotonic_ns() >= (done ? phase->earliest_end_ns : phase->latest_end_ns);
		if (!err && (steps || over))
			err = take_counts(experiment, phase);
	}
	return err;
}

/* Nobody stays paused or stressed while anything is written, whatever happens. */
static int run_once(struct tenant_experiment *experiment, struct tenant_phase *phase)
{
	int err = pause_begin(phase->paused, phase->paused_count, experiment->pause_limit_ns,
			      experiment->base.error),
	    resumed;

	if (!err && phase->stressor)
		err = stressor_groups_start(&experiment->groups, phase->stressor->stressor,
					    phase->count == 1 && !phase->paused);
	if (!err)
		err = measure(experiment, phase);
	resumed = pause_end(experiment->base.error);
	if (!err && phase->stressor)
		err = stressor_groups_stop(&experiment->groups);
	return err ? err : resumed;
}

/* A phase whose pause expired is void. It is run again, once the tenants have run as long. */
static int run_until_whole(struct tenant_experiment *experiment, struct tenant_phase *phase)
{
	struct error *const error = experiment->base.error;
	const struct tenant_phase fresh = *phase;

	for (int tries = 1;; tries++) {
		int err = run_once(experiment, phase);

		if (err || !pause_has_expired())
			return err;
		for (size_t i = 0; !err && i < experiment->tenant_count; i++)
			err = running_tenant_check_alive(&experiment->tenants[i], error);
		if (!err && tries == EXPIRED_PAUSES_MAX)
			err = fail(
				error, -ETIMEDOUT,
				"%d pauses of %s in a row reached their limit before a phase was "
				"measured; check that the tenants get CPU time, and that each "
				"count of work keeps rising and is quick to read",
				tries, phase->paused->tenant.name);
		if (!err)
			err = monitor_wait(experiment->base.monitor,
					   monotonic_ns() + experiment->pause_limit_ns, error);
		if (err)
			return err;
		*phase = fresh;
	}
}

static int check_part(struct tenant_experiment *experiment, struct phase_part *part)
{
	struct error *const error = experiment->base.error;
	unsigned *barren =
		&experiment->barren_phases[part->participant->running - experiment->tenants];
	const int err = running_tenant_check_alive(part->participant->running, error);

	if (err || !part->work)
		return err;
	if (part->stage == STAGE_AFTER) {
		*barren = 0;
		return 0;
	}
	part->sum.counts[COUNT_WORK] = 0;
	if (++*barren == BARREN_PHASES_MAX)
		return fail(error, -ENODATA, "the count of work of %s stands still; keep it busy",
			    part->participant->running->tenant.name);
	return 0;
}

static int record(struct tenant_experiment *experiment, const struct tenant_phase *phase,
		  bool finished)
{
	struct participant labelled[2];
	const bool swapped = phase->count == 2 &&
			     phase->parts[0].sum.tenant->id > phase->parts[1].sum.tenant->id;
	struct interval interval = phase->whole;
	struct sample samples[2];
	char *label;
	int err;

	for (size_t i = 0; i < phase->count; i++) {
		const struct phase_part *part = &phase->parts[i];

		labelled[i] = *part->participant;
		labelled[i].tenant_id = part->sum.tenant->id;
		samples[swapped ? 1 - i : i] = part->sum;
	}
	interval.phase = label =
		experiment_next_label(&experiment->base, labelled, phase->count, finished);
	interval.samples = samples;
	interval.sample_count = finished ? 0 : phase->count;
	err = experiment_record(&experiment->base, &interval);
	free(label);
	return err;
}

static void add_part(const struct tenant_experiment *experiment, struct tenant_phase *phase,
		     const struct participant *participant)
{
	const struct running_tenant *running = participant->running;
	struct phase_part *part = &phase->parts[phase->count++];

	*part = (struct phase_part){ .participant = participant,
				     .work = running ? running->work : NULL,
				     .sum = monitor_idle_sample(experiment->base.monitor) };
	part->stage = part->work ? STAGE_BEFORE : STAGE_MEASURED;
	part->sum.counts[COUNT_WORK] = UNKNOWN;
	if (running)
		part->sum.tenant = &running->tenant;
	else
		phase->stressor = participant;
}

/* A stressor's part is the last. */
static int run_and_check(struct tenant_experiment *experiment, struct tenant_phase *phase)
{
	struct sample met = { 0 };
	int err = run_until_whole(experiment, phase);

	for (size_t i = 0; !err && i < phase->count; i++) {
		struct phase_part *part = &phase->parts[i];

		if (part->participant->running)
			err = check_part(experiment, part);
		else
			part->sum = stressor_groups_sample(&experiment->groups, i ? &met : NULL);
		sample_add(&met, &part->sum);
	}
	return err;
}

int tenant_phases_run(void *context, const struct participant pair[2], enum sides sides)
{
	struct tenant_experiment *const experiment = context;
	struct tenant_phase phase = { 0 };
	int err;

	for (size_t i = 0; i < 2; i++) {
		if (sides & 1U << i) {
			add_part(experiment, &phase, &pair[i]);
		} else if (experiment->options.allow_pause && pair[i].running) {
			phase.paused = pair[i].running;
			phase.paused_count = 1;
		}
	}
	err = run_and_check(experiment, &phase);
	return err ? err : record(experiment, &phase, false);
}

int tenant_phases_run_all(struct tenant_experiment *experiment, enum sides sides,
			  enum stressor stressor, struct sample *samples)
{
	const size_t count = experiment->tenant_count, first = sides & SIDES_SUBJECT ? 0 : count;
	struct participant participants[TENANT_TARGETS_MAX + 1];
	struct tenant_phase phase = { 0 };
	int err;

	for (size_t i = first; i < count + (sides != SIDES_SUBJECT); i++) {
		participants[i] =
			(struct participant){ .running = i < count ? &experiment->tenants[i] : NULL,
					      .stressor = stressor };
		add_part(experiment, &phase, &participants[i]);
	}
	if (sides == SIDES_NEIGHBOUR && experiment->options.allow_pause) {
		phase.paused = experiment->tenants;
		phase.paused_count = count;
	}
	err = run_and_check(experiment, &phase);
	for (size_t i = 0; i < phase.count; i++) /* With time lost, no cost is known. */
		samples[first + i] =
			phase.whole.lost_ns ? (struct sample){ 0 } : phase.parts[i].sum;
	return err;
}

int tenant_phases_finish(void *context, const struct participant *participants, size_t count)
{
	struct tenant_experiment *const experiment = context;
	struct tenant_phase phase = { 0 };
	struct interval *interval;
	const int err = monitor_read(experiment->base.monitor, &interval, experiment->base.error);

	if (err)
		return err;
	for (size_t i = 0; i < count; i++)
		add_part(experiment, &phase, &participants[i]);
	phase.whole = *interval;
	return record(experiment, &phase, true);
}
