/* What protect does, or finds that it cannot do. */
#pragma once

#include "user/analysis/blame/harms.h"

enum action_kind {
	ACTION_WOULD_TRY,
	ACTION_TRY,
	ACTION_KEEP,
	ACTION_CLEAR, /* The suspect: its limit did not help, and is lifted. */
	ACTION_ADJUST,
	ACTION_LIFT,
	ACTION_SKIP,  /* A lever cannot be used on a suspect. */
	ACTION_UNMET, /* The target. */
	ACTION_KINDS,
};

/* "would-try", "try", "keep", "clear", "adjust", "lift", "skip" or "unmet". */
const char *action_name(enum action_kind kind);

/* All is borrowed. What does not apply is NULL or NAN. */
struct action {
	enum action_kind kind;
	int64_t time_ns;
	const struct tenant *victim, *suspect;
	enum harm harm;
	double level, target;
	double share; /* The suspect's, of the harm. */
	const char *lever, *path, *old, *value;
	struct measurement gain; /* As trial_gain() gives it. */
	size_t pairs;
	const char *reason;
};
