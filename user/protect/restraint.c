#include "user/protect/restraint.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "user/base/clock.h"
#include "user/base/file.h"
#include "user/base/memory.h"
#include "user/base/text.h"
#include "user/protect/reach.h"

/* A position is judged after so many intervals in which the limit was felt, and moves by a step. It
 * is loosened only if the level should then still be this far within the target. */
#define JUDGED_TICKS 10
#define STEP M_SQRT2
#define MARGIN 0.9

/* A cap costs the suspect even when it no longer helps, so it is tried again after so many
 * intervals, and then ever more rarely. */
#define RETRIAL_TICKS 300
#define RETRIAL_DOUBLINGS_MAX 4

#define TOO_LOOSE_TICKS                                                                            \
	1500          /* Loads change, so after this a looser position may be tried again.         \
		       */
#define REACH_TICKS 5 /* Between checks that nobody else has come under the limit. */
#define WANTED_CPUS 0.02

const char *action_name(enum action_kind kind)
{
	static const char *const names[ACTION_KINDS] = { "would-try", "try",  "keep", "clear",
							 "adjust",    "lift", "skip", "unmet" };

	return names[kind];
}

struct action restraint_action(const struct restraint *restraint,
			       const struct protection *protection, enum action_kind kind,
			       const char *reason)
{
	const struct moment now =
		history_moment(protection->history, protection->history->ticks - 1);

	return (struct action){
		.kind = kind,
		.time_ns = now.start_ns + now.duration_ns,
		.victim = &restraint->victim,
		.suspect = &restraint->suspect,
		.harm = restraint->harm->harm,
		.level = restraint->level,
		.target = restraint->target,
		.share = restraint->share,
		.lever = restraint->lever->name,
		.path = restraint->change.file.path,
		.old = restraint->change.file.old,
		.value = restraint->value,
		.gain = trial_gain(&restraint->trial),
		.pairs = restraint->trial.pairs,
		.reason = reason,
	};
}

static void report(const struct restraint *restraint, const struct protection *protection,
		   enum action_kind kind, const char *reason)
{
	const struct action action = restraint_action(restraint, protection, kind, reason);

	protection->report(&action, protection->context);
}

/* A failure ends only this limit, and its message is the reason. */
static enum ending end_by_failure(const struct restraint *restraint,
				  const struct protection *protection, enum action_kind kind,
				  int err, struct error *error)
{
	report(restraint, protection, kind, text_trim(error->message, "\n"));
	*error->message = '\0';
	if (err == -EEXIST)
		return ENDING_OVERRULED;
	return kind == ACTION_LIFT && err != -EIO ? ENDING_INTERRUPTED : ENDING_NO_USE;
}

static int open_file(struct restraint *restraint, bool is_v1, struct error *error)
{
	const struct lever *const lever = restraint->lever, *const weight = &levers[LEVER_WEIGHT];
	char *const path =
		xasprintf("%s/%s", restraint->folder, is_v1 ? lever->v1_file : lever->v2_file);
	char *const weight_path =
		xasprintf("%s/%s", restraint->folder, is_v1 ? weight->v1_file : weight->v2_file);
	char *const period = file_text("%s/cpu.cfs_period_us", restraint->folder);
	int err = change_open(&restraint->change, path, restraint->use.device, error);

	if (err == -ENOENT) {
		*error->message = '\0';
		fail(error, err,
		     "its parent's cgroup.subtree_control lacks %s; under systemd, set %s on its "
		     "unit",
		     lever->controller,
		     lever == &levers[LEVER_IO] ? "IOAccounting=yes" : "CPUWeight=100");
	}
	/* Leaving the idle class gives a cgroup the default weight. */
	if (!err && lever == &levers[LEVER_IDLE])
		err = change_also_resets(&restraint->change, weight_path, is_v1 ? "1024" : "100",
					 error);
	restraint->use.v1_period_us = period ? strtod(period, NULL) : NAN;
	free(period);
	free(weight_path);
	free(path);
	return err;
}

static int prepare(struct restraint *restraint, const struct protection *protection,
		   const struct timeline *suspect, struct error *error)
{
	const struct lever *const lever = restraint->lever;
	const char *const mount = lever_mount(lever, protection->mounts);
	int err = reach_find(protection->mounts, mount, &restraint->suspect,
			     lever->is_relative ? &restraint->victim : NULL, &restraint->folder,
			     error);

	if (!err)
		err = reach_check(protection->history, suspect, restraint->folder, error);
	if (!err)
		err = open_file(restraint, mount != protection->mounts->v2, error);
	if (!err && protection->guardian)
		err = change_reserve(&restraint->change, protection->guardian,
				     restraint->suspect.cgroup, error);
	if (err)
		return err;
	restraint->value =
		lever->spell(restraint->change.file.old, &restraint->use, restraint->position);
	return restraint->value ? 0 : fail(error, -EALREADY, "it is limited as much already");
}

static int switch_limit(struct restraint *restraint, bool is_on, struct error *error)
{
	const char *const now = restraint->change.value;

	if (is_on ? now && !strcmp(now, restraint->value) : !now)
		return change_check(&restraint->change, error);
	return change_set(&restraint->change, is_on ? restraint->value : NULL, error);
}

static int start_trial(struct restraint *restraint, struct protection *protection,
		       struct error *error)
{
	restraint->trial = trial_start(restraint->harm, restraint->target, &protection->random);
	restraint->is_on_trial = true;
	restraint->trials++;
	report(restraint, protection, ACTION_TRY,
	       restraint->is_proven ? "to see whether it still helps" : NULL);
	return switch_limit(restraint, restraint->trial.is_on, error);
}

enum ending restraint_start(struct restraint *restraint, struct protection *protection,
			    const struct timeline *victim, const struct timeline *suspect,
			    struct error *error)
{
	int err;

	restraint->victim = tenant_copy(&victim->tenant);
	restraint->suspect = tenant_copy(&suspect->tenant);
	restraint->use = use_of(protection->history, suspect, victim);
	restraint->position = restraint->lowest =
		restraint->lever->lowest(&restraint->use, protection->floor);
	restraint->too_loose = 1;
	if (!(restraint->lowest < MARGIN))
		return ENDING_NO_USE;
	err = prepare(restraint, protection, suspect, error);
	if (err)
		return end_by_failure(restraint, protection, ACTION_SKIP, err, error);
	if (!protection->guardian) {
		report(restraint, protection, ACTION_WOULD_TRY, NULL);
		return ENDING_OVERRULED;
	}
	err = start_trial(restraint, protection, error);
	return err ? end_by_failure(restraint, protection, ACTION_LIFT, err, error) : ENDING_NONE;
}

static enum ending go_on_with_trial(struct restraint *restraint, struct protection *protection,
				    const struct symptom *symptom, const struct point *suspect)
{
	const enum trial_result result =
		trial_add(&restraint->trial, symptom, suspect->activity, &protection->random);

	if (result == TRIAL_GOES_ON)
		return ENDING_NONE;
	restraint->is_on_trial = false;
	if (result == TRIAL_HELPS) {
		restraint->is_proven = true;
		restraint->held_for = restraint->unneeded_for = 0;
		restraint->pressed = (struct trial_sums){ 0 };
		report(restraint, protection, ACTION_KEEP, NULL);
		return ENDING_NONE;
	}
	if (result == TRIAL_DOES_NOT_HELP && !restraint->is_proven) {
		report(restraint, protection, ACTION_CLEAR, NULL);
		return ENDING_NO_USE;
	}
	report(restraint, protection, ACTION_LIFT,
	       result == TRIAL_SAW_NO_HARM ? "the harm was not seen without it"
					   : "it no longer helps");
	return ENDING_HARM_OVER;
}

/* Whether the suspect feels the limit while the victim runs. */
static bool is_pressed(const struct restraint *restraint, const struct point *victim,
		       const struct point *suspect)
{
	const double bytes =
		(suspect->shares[COUNT_READ_BYTES] + suspect->shares[COUNT_WRITTEN_BYTES]) *
		NS_PER_S;

	if (!victim->places)
		return false;
	if (restraint->lever->is_relative)
		return victim->places & suspect->places &&
		       suspect->activity + suspect->shares[COUNT_WAIT_NS] >= WANTED_CPUS;
	if (restraint->harm->harm != HARM_IO)
		return suspect->shares[COUNT_THROTTLED_NS] > 0;
	return suspect->shares[COUNT_IO_PRESSURE_NS] > 0.5 ||
	       bytes > restraint->position *
			       (restraint->use.read_bytes + restraint->use.written_bytes) / 2;
}

/* What it would get in a whole interval of wanting to run. */
static double cpus_granted(const struct point *suspect)
{
	return suspect->activity / fmin(suspect->activity + suspect->shares[COUNT_WAIT_NS], 1);
}

/* Returns false if the lever does not go there. */
static bool move_to(struct restraint *restraint, const struct protection *protection,
		    double position, const char *reason)
{
	char *const value =
		restraint->lever->spell(restraint->change.file.old, &restraint->use, position);
	const bool is_new = value && strcmp(value, restraint->value) != 0;

	if (!value)
		return false;
	free(restraint->value);
	restraint->value = value;
	restraint->position = position;
	if (is_new)
		report(restraint, protection, ACTION_ADJUST, reason);
	return true;
}

/* It never loosens to where it has had to tighten, so it settles. */
static enum ending judge_position(struct restraint *restraint, const struct protection *protection,
				  double cpus)
{
	const double floor_cpus = protection->floor * restraint->use.cpus;
	const double looser = restraint->position * STEP, tighter = restraint->position / STEP;
	const bool is_relative = restraint->lever->is_relative;

	if (is_relative && cpus < MARGIN * floor_cpus) {
		if (looser && move_to(restraint, protection, looser, "to leave it its floor"))
			return ENDING_NONE;
		report(restraint, protection, ACTION_LIFT, "it would not keep its floor");
		return ENDING_NO_USE;
	}
	if (restraint->level > restraint->target) {
		restraint->too_loose = restraint->position;
		if (tighter &&
		    (is_relative ? cpus / STEP >= floor_cpus
				 : tighter >= MARGIN * restraint->lowest) &&
		    move_to(restraint, protection,
			    is_relative ? tighter : fmax(tighter, restraint->lowest),
			    "to hold the target"))
			return ENDING_NONE;
		if (!restraint->told_unmet)
			report(restraint, protection, ACTION_UNMET,
			       "it is limited as far as its floor allows");
		restraint->told_unmet = true;
	} else if (restraint->level * STEP <= MARGIN * restraint->target &&
		   looser < MARGIN * restraint->too_loose) {
		move_to(restraint, protection, looser, "the target leaves room");
	}
	return ENDING_NONE;
}

static enum ending hold(struct restraint *restraint, const struct protection *protection,
			const struct symptom *symptom, const struct point *victim,
			const struct point *suspect)
{
	struct trial_sums *const pressed = &restraint->pressed;
	double cpus;

	restraint->held_for++;
	if (restraint->age % TOO_LOOSE_TICKS == 0)
		restraint->too_loose = 1;
	if (!is_pressed(restraint, victim, suspect)) {
		if (++restraint->unneeded_for < restraint->patience)
			return ENDING_NONE;
		report(restraint, protection, ACTION_LIFT, "the harm has ended");
		return ENDING_HARM_OVER;
	}
	restraint->unneeded_for = 0;
	pressed->level += fmax(symptom->level, 0);
	pressed->cpus += restraint->lever->is_relative ? cpus_granted(suspect) : suspect->activity;
	if (++pressed->count < JUDGED_TICKS)
		return ENDING_NONE;
	cpus = pressed->cpus / pressed->count;
	restraint->level = restraint->harm->is_inferred
				   ? trial_degradation(&restraint->trial,
						       trial_gain(&restraint->trial).value, cpus)
				   : pressed->level / pressed->count;
	*pressed = (struct trial_sums){ 0 };
	return judge_position(restraint, protection, cpus);
}

static bool is_due_for_trial(const struct restraint *restraint)
{
	const unsigned doublings = restraint->trials - 1;

	return !restraint->is_on_trial && !restraint->lever->is_relative &&
	       !restraint->unneeded_for &&
	       restraint->held_for >= (unsigned)RETRIAL_TICKS << (doublings < RETRIAL_DOUBLINGS_MAX
									  ? doublings
									  : RETRIAL_DOUBLINGS_MAX);
}

enum ending restraint_step(struct restraint *restraint, struct protection *protection,
			   const struct symptom *symptom, bool may_start_trial, struct error *error)
{
	const struct history *const history = protection->history;
	const struct timeline *const victim = history_timeline(history, restraint->victim.id);
	const struct timeline *const suspect = history_timeline(history, restraint->suspect.id);
	const struct point *const victim_now =
		victim ? timeline_at(victim, history->ticks - 1) : &point_idle;
	const struct point *const suspect_now =
		suspect ? timeline_at(suspect, history->ticks - 1) : &point_idle;
	int err = change_check(&restraint->change, error);
	enum ending ending;

	if (!err && suspect && ++restraint->age % REACH_TICKS == 0)
		err = reach_check(history, suspect, restraint->folder, error);
	if (err)
		return end_by_failure(restraint, protection, ACTION_LIFT, err, error);
	ending = restraint->is_on_trial
			 ? go_on_with_trial(restraint, protection, symptom, suspect_now)
			 : hold(restraint, protection, symptom, victim_now, suspect_now);
	if (ending)
		return ending;
	if (may_start_trial && is_due_for_trial(restraint))
		err = start_trial(restraint, protection, error);
	else
		err = switch_limit(restraint, !restraint->is_on_trial || restraint->trial.is_on,
				   error);
	return err ? end_by_failure(restraint, protection, ACTION_LIFT, err, error) : ENDING_NONE;
}

void restraint_close(struct restraint *restraint, struct error *error)
{
	change_close(&restraint->change, error);
	tenant_release(&restraint->victim);
	tenant_release(&restraint->suspect);
	free(restraint->folder);
	free(restraint->value);
}
