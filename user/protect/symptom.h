/* How a protected tenant fares in one interval, for each harm that a limit can relieve. */
#pragma once

#include "user/analysis/blame/harms.h"

struct symptom {
	double level; /* What the target applies to; NAN is unknown. */
	/* The logarithm of the time that a unit of work takes, as measured and with nothing
	 * attributed, which is what a trial compares; NAN is unknown. */
	double log_cost;
	struct loss loss; /* Only its parts and signal. */
};

struct relievable_harm {
	enum harm harm;
	void (*read)(const struct victim *victim, struct symptom *symptom);
	unsigned settling; /* The intervals that a limit takes to show in the cost. */
	/* That a trial finds a gain where there is none, at one look. */
	double false_chance;
	/* Nothing tells its level but a trial, as the cost alone is not known. */
	bool is_inferred;
};

#define RELIEVABLE_HARMS 3
extern const struct relievable_harm relievable_harms[RELIEVABLE_HARMS];

/* The share of its time that a tenant may lose to its neighbours' I/O. */
#define IO_LEVEL_MAX 0.1
