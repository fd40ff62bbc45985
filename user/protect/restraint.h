/* One limit on one suspect, for one victim and harm: from its trial until it is lifted. Times are
 * counted in intervals. */
#pragma once

#include "user/protect/action.h"
#include "user/protect/levers.h"
#include "user/protect/trial.h"
#include "user/run/change.h"

/* What all restraints share. */
struct protection {
	const struct history *history;
	const struct cgroup_mounts *mounts;
	struct guardian *guardian; /* NULL for a dry run. */
	double floor, max_degradation;
	struct ct_random random;
	void (*report)(const struct action *action, void *context);
	void *context;
	struct restraint *restraints;
	size_t count;
};

/* Why a restraint ended, which says how soon it may be tried again. */
enum ending {
	ENDING_NONE,
	ENDING_NOT_BEGUN, /* The lever does not apply just now. */
	ENDING_HARM_OVER,
	ENDING_INTERRUPTED, /* The suspect exited, the old value came back, or time ran out. */
	ENDING_NO_USE,
	ENDING_OVERRULED, /* Somebody else chose a value. */
};

struct restraint {
	/* The caller sets these, and zeroes the rest. */
	const struct relievable_harm *harm;
	const struct lever *lever;
	uint64_t victim_key, suspect_key; /* Of their names. */
	double target, share, level;
	unsigned patience; /* It is lifted after having had nothing to do for so long. */

	struct tenant victim, suspect;
	struct use use;
	char *folder;
	struct change change;
	char *value; /* At its position. */
	double position, lowest;
	double too_loose; /* A position that has missed the target; or 1. */

	bool is_on_trial, is_proven, told_unmet;
	unsigned misses;          /* Of the target, in a row, with no tighter position left. */
	struct limit_trial trial; /* The latest. */
	unsigned age, trials, held_for, unneeded_for;
	struct pressed_sums {
		double count, level, cpus;
		double costs, log_cost; /* Where the victim's cost is known. */
	} pressed;                      /* Since its position was last judged. */
};

/* Starts its trial, or reports why not. Close the restraint whatever this returns. */
enum ending restraint_start(struct restraint *restraint, struct protection *protection,
			    const struct timeline *victim, const struct timeline *suspect,
			    struct error *error);

/* Takes the latest interval. Only one limit is on trial at a time. */
enum ending restraint_step(struct restraint *restraint, struct protection *protection,
			   const struct symptom *symptom, bool any_on_trial, struct error *error);

/* Reports an action, with how it stands now. */
void restraint_report(const struct restraint *restraint, const struct protection *protection,
		      enum action_kind kind, const char *reason);

/* Lifts the limit. */
void restraint_close(struct restraint *restraint, struct error *error);
