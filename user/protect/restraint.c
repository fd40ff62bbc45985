#include "user/protect/restraint.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "user/base/file.h"
#include "user/base/memory.h"
#include "user/base/text.h"
#include "user/protect/hold.h"
#include "user/protect/reach.h"

/* A cap costs the suspect even when it no longer helps, so it is tried again after so many
 * intervals, and then ever more rarely. */
#define RETRIAL_TICKS 300
#define RETRIAL_DOUBLINGS_MAX 4

#define POSITION_MAX 0.9 /* A limit that leaves more is not worth a trial. */
#define REACH_TICKS 5    /* Between checks that nobody else has come under the limit. */

void restraint_report(const struct restraint *restraint, const struct protection *protection,
		      enum action_kind kind, const char *reason)
{
	const struct moment now =
		history_moment(protection->history, protection->history->ticks - 1);
	const struct action action = {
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

	protection->report(&action, protection->context);
}

/* A failure ends only this limit, and its message is the reason. */
static enum ending end_by_failure(const struct restraint *restraint,
				  const struct protection *protection, enum action_kind kind,
				  int err, struct error *error)
{
	restraint_report(restraint, protection, kind, text_trim(error->message, "\n"));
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

/* A cgroup of version 1 can outlast its tenant. A second limit there would take the first for the
 * old value, and leave it behind. */
static bool is_folder_taken(const struct restraint *restraint, const struct protection *protection)
{
	for (size_t i = 0; i < protection->count; i++) {
		const struct restraint *const other = &protection->restraints[i];

		if (other != restraint && !strcmp(other->folder, restraint->folder) &&
		    levers_share_controller(other->lever, restraint->lever))
			return true;
	}
	return false;
}

static int prepare(struct restraint *restraint, const struct protection *protection,
		   struct error *error)
{
	const struct lever *const lever = restraint->lever;
	const char *const mount = lever_mount(lever, protection->mounts);
	int err = reach_find(protection->mounts, mount, &restraint->suspect,
			     lever->is_relative ? &restraint->victim : NULL, &restraint->folder,
			     error);

	if (!err && is_folder_taken(restraint, protection))
		return -EAGAIN;
	if (!err)
		err = reach_check(protection->history, &restraint->suspect, restraint->folder,
				  error);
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
	restraint_report(restraint, protection, ACTION_TRY,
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
	if (!(restraint->lowest < POSITION_MAX))
		return ENDING_NOT_BEGUN;
	err = prepare(restraint, protection, error);
	if (err == -EAGAIN)
		return ENDING_NOT_BEGUN;
	if (err)
		return end_by_failure(restraint, protection, ACTION_SKIP, err, error);
	if (!protection->guardian) {
		restraint_report(restraint, protection, ACTION_WOULD_TRY, NULL);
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
		restraint->pressed = (struct pressed_sums){ 0 };
		restraint_report(restraint, protection, ACTION_KEEP, NULL);
		return ENDING_NONE;
	}
	if (result == TRIAL_MAY_HELP) {
		restraint_report(restraint, protection, ACTION_LIFT,
				 "a gain is likely but not sure, so it will be tried again");
		return ENDING_INTERRUPTED;
	}
	/* No harm need be seen for such a trial to start, so it would otherwise repeat for ever. */
	if (result == TRIAL_SAW_NO_HARM && restraint->harm->is_inferred) {
		restraint_report(restraint, protection, ACTION_LIFT,
				 "the victim's cost was known too seldom to tell");
		return ENDING_NO_USE;
	}
	if (result == TRIAL_DOES_NOT_HELP && !restraint->is_proven) {
		restraint_report(restraint, protection, ACTION_CLEAR, NULL);
		return ENDING_NO_USE;
	}
	restraint_report(restraint, protection, ACTION_LIFT,
			 result == TRIAL_SAW_NO_HARM ? "the harm was not seen without it"
						     : "it no longer helps");
	return ENDING_HARM_OVER;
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

/* Its latest interval. A tenant that has restarted at the same path gets its new id. */
static const struct point *follow(const struct history *history, uint64_t key,
				  struct tenant *tenant)
{
	const struct neighbour *const latest = history_neighbour(history, key);
	const struct timeline *timeline;

	if (latest && latest->tenant.cgroup && tenant->cgroup &&
	    !strcmp(latest->tenant.cgroup, tenant->cgroup))
		tenant->id = latest->tenant.id;
	timeline = history_timeline(history, tenant->id);
	return timeline ? timeline_at(timeline, history->ticks - 1) : &point_idle;
}

enum ending restraint_step(struct restraint *restraint, struct protection *protection,
			   const struct symptom *symptom, bool any_on_trial, struct error *error)
{
	const struct history *const history = protection->history;
	const struct point *const victim =
		follow(history, restraint->victim_key, &restraint->victim);
	const struct point *const suspect =
		follow(history, restraint->suspect_key, &restraint->suspect);
	int err = change_check(&restraint->change, error);
	enum ending ending;

	if (!err && ++restraint->age % REACH_TICKS == 0)
		err = reach_check(history, &restraint->suspect, restraint->folder, error);
	if (err)
		return end_by_failure(restraint, protection, ACTION_LIFT, err, error);
	ending = restraint->is_on_trial
			 ? go_on_with_trial(restraint, protection, symptom, suspect)
			 : hold_step(restraint, protection, symptom, victim, suspect, any_on_trial);
	if (ending)
		return ending;
	if (!any_on_trial && is_due_for_trial(restraint))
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
