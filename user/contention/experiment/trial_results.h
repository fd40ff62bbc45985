/* Turns labelled intervals into profiles and pairs, and saves each as soon as it is whole. A live
 * experiment and a replayed trace both go through here, which is why their results are the same. */
#pragma once

#include "user/base/error.h"
#include "user/contention/profiles/store.h"
#include "user/run/fingerprint.h"
#include "user/trace/interval.h"

struct trial_results;

/* All is borrowed until trial_results_free(). */
struct trial_results_setup {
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

struct trial_results *trial_results_new(const struct trial_results_setup *setup);
void trial_results_free(struct trial_results *results); /* Accepts NULL. */

/* Takes every interval, in order. One without a label ends the phase before it. */
int trial_results_add(struct trial_results *results, const struct interval *interval,
		      struct error *error);

/* How far the trials of an unfinished pairing scatter, in both directions together. */
double trial_results_spread(const struct trial_results *results, const char *subject,
			    const char *neighbour);

size_t trial_results_saved(const struct trial_results *results); /* How many profiles and pairs. */
