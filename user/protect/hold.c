#include "user/protect/hold.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "user/base/clock.h"

/* A position is judged after so many intervals in which the limit was felt, and moves by a step. It
 * is loosened only if the level should then still be this far within the target. */
#define JUDGED_TICKS 10
#define STEP M_SQRT2
#define MARGIN 0.9

#define TOO_LOOSE_TICKS 1500 /* Loads change, so then a looser position may be tried again. */
#define UNMET_MISSES 3       /* Two long waits of a light victim can make one. */
#define WANTED_CPUS 0.02     /* A suspect that wants less is at rest. */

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
		restraint_report(restraint, protection, ACTION_ADJUST, reason);
	return true;
}

/* A weight that was lowered for a wait may also have ended a degradation, which the room in the
 * wait says nothing about. */
static bool relieves_degradation_too(const struct restraint *restraint,
				     const struct protection *protection)
{
	const double log_cost = restraint->pressed.log_cost / restraint->pressed.costs;

	return restraint->harm->harm == HARM_WAIT &&
	       expm1(restraint->use.victim_log_cost - log_cost) > protection->max_degradation;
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
		restraint_report(restraint, protection, ACTION_LIFT, "it would not keep its floor");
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
		if (++restraint->misses == UNMET_MISSES && !restraint->told_unmet)
			restraint_report(restraint, protection, ACTION_UNMET,
					 "it is limited as far as its floor allows");
		restraint->told_unmet |= restraint->misses == UNMET_MISSES;
		return ENDING_NONE;
	}
	restraint->misses = 0;
	if (restraint->level * STEP <= MARGIN * restraint->target &&
	    looser < MARGIN * restraint->too_loose &&
	    !relieves_degradation_too(restraint, protection))
		move_to(restraint, protection, looser, "the target leaves room");
	return ENDING_NONE;
}

enum ending hold_step(struct restraint *restraint, const struct protection *protection,
		      const struct symptom *symptom, const struct point *victim,
		      const struct point *suspect, bool any_on_trial)
{
	struct pressed_sums *const pressed = &restraint->pressed;
	enum ending ending;
	double cpus;

	restraint->held_for++;
	if (restraint->age % TOO_LOOSE_TICKS == 0)
		restraint->too_loose = 1;
	if (!is_pressed(restraint, victim, suspect)) {
		if (++restraint->unneeded_for < restraint->patience)
			return ENDING_NONE;
		restraint_report(restraint, protection, ACTION_LIFT, "the harm has ended");
		return ENDING_HARM_OVER;
	}
	restraint->unneeded_for = 0;
	/* Another limit's trial swings the level, and a move would spoil that trial. */
	if (any_on_trial) {
		*pressed = (struct pressed_sums){ 0 };
		return ENDING_NONE;
	}
	pressed->level += fmax(symptom->level, 0);
	pressed->cpus += restraint->lever->is_relative ? cpus_granted(suspect) : suspect->activity;
	if (victim->cost > 0) {
		pressed->log_cost += log(victim->cost);
		pressed->costs++;
	}
	if (++pressed->count < JUDGED_TICKS)
		return ENDING_NONE;
	cpus = pressed->cpus / pressed->count;
	restraint->level = restraint->harm->is_inferred
				   ? trial_degradation(&restraint->trial,
						       trial_gain(&restraint->trial).value, cpus)
				   : pressed->level / pressed->count;
	ending = judge_position(restraint, protection, cpus);
	*pressed = (struct pressed_sums){ 0 };
	return ending;
}
