/* The label that an experiment gives to its intervals. It is stored in traces, and
 * docs/reference/traces.md describes it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "user/base/clock.h"
#include "user/base/error.h"

#define PARTICIPANT_NAME_MAX 255
#define PARTICIPANTS_MAX 8
/* Long enough for two participants on one CPU to take turns, even with a tick of 4 ms. */
#define PHASE_MIN_NS (12 * NS_PER_MS)

struct phase_participant {
	char name[PARTICIPANT_NAME_MAX + 1]; /* A workload or a stressor. */
	uint32_t tenant_id;                  /* All stressors are one tenant. */
};

struct phase {
	int number; /* From 1, in order. */
	/* Nothing ran. The mark says that the profile of one participant, the pair of two, or the
	 * mix of more is whole. */
	bool finished;
	struct phase_participant
		participants[PARTICIPANTS_MAX]; /* The subject, and then its neighbours. */
	size_t participant_count;
};

/* Refuses a name that a label or a mix cannot hold, or a terminal cannot show. */
int phase_check_name(const char *name, struct error *error);

char *phase_label(const struct phase *phase); /* The caller frees it. */

/* The names after the first, with commas between: the aggressor of a mix. The caller frees it. */
char *phase_neighbours(const struct phase *phase);

/* False if the text is no such label. */
bool phase_parse(const char *label, struct phase *phase);
