/* The harms that a tenant can suffer. Each is a row of harm_specs[] in harms.c. */
#pragma once

#include "user/analysis/blame/degradation.h"

enum harm {
	HARM_WAIT,
	HARM_DEGRADATION,
	HARM_THROTTLING,
	HARM_QUEUEING,
	HARM_IO,
	HARM_MEMORY,
	HARM_KINDS,
};

/* One tenant in an interval in which it has a sample. */
struct victim {
	const struct history *history;
	const struct timeline *timeline;
	size_t tick;
	const struct point *point;
	const struct degradation *degradation;
	double *quiet_request_seconds; /* Kept for stalls.c between intervals; it starts at 0. */
};

struct harm_spec {
	const char *name;
	const char *shared; /* What victim and suspect share; NULL if it can have no suspect. */
	/* The victim's signal. It fills in a zeroed loss, or leaves it for a good interval. */
	void (*measure)(const struct victim *victim, struct loss *loss);
	/* The suspects' signal, after a loss. It may find that there was no harm after all. */
	void (*attribute)(const struct victim *victim, struct loss *loss);
	/* An estimate improves with what follows, so an interval is judged so many ticks later.
	 * With 0 it is judged at once, and may use the samples. */
	size_t delay;
};

extern const struct harm_spec harm_specs[HARM_KINDS];

/* An episode tells what a suspect did in so many intervals before it. */
#define TICKS_BEFORE 10

struct loss harm_loss(enum harm harm, const struct victim *victim);

/* The wait that no quota caused, in seconds for each second; NAN if it is unknown. */
double point_waiting(const struct point *point);
