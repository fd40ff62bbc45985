/* How a protected tenant has fared of late, and whom that points to. */
#pragma once

#include "user/protect/symptom.h"

/* One harm of one protected tenant. */
struct watched_harm {
	double target; /* The caller sets it, and zeroes the rest. */
	struct symptom now;
	double level, signal; /* Of late. */
	struct recent_suspect {
		uint32_t id;
		double signal;
	} suspects[SUSPECTS_MAX]; /* The greatest first. */
	unsigned ticks, over_for;
	bool told_unmet;
};

struct protected_tenant {
	uint32_t id;
	double quiet_request_seconds;
	struct watched_harm harms[RELIEVABLE_HARMS];
};

/* Takes the latest interval. */
void watch_add(struct protected_tenant *tenant, const struct history *history,
	       const struct timeline *timeline);

/* Forgets the level and the suspects, which a limit has just changed. */
void watch_anew(struct watched_harm *watched);
