/* Turns labelled intervals into profiles and pairs, and saves each as soon as it is whole. A live
 * experiment and a replayed trace both go through here, which is why their results are the same. */
#pragma once

#include "user/base/error.h"
#include "user/contention/profiles/store.h"
#include "user/run/fingerprint.h"
#include "user/trace/interval.h"

struct tally;

/* All is borrowed until tally_free(). */
struct tally_setup {
	const char *source; /* In messages. */
	struct store *store;
	struct conditions conditions; /* Its metric must be known. */
	bool force;                   /* Results replace those that are saved. */
	/* What a profile records besides its measurements; the last two go with a command, which
	 * may be NULL. */
	unsigned width;
	char *const *command;
	const char *directory;
	const struct fingerprint *fingerprint;
	/* Those whose commands are run in pairs and mixes. */
	struct profile *const *profiles;
	size_t profile_count;
};

struct tally *tally_new(const struct tally_setup *setup);
void tally_free(struct tally *tally); /* Accepts NULL. */

/* Takes every interval, in order. One without a label ends the phase before it. */
int tally_add(struct tally *tally, const struct interval *interval, struct error *error);

/* How far the trials of an unfinished pairing scatter, in both directions together. */
double tally_spread(const struct tally *tally, const char *subject, const char *neighbour);

size_t tally_saved(const struct tally *tally); /* How many profiles and pairs. */
