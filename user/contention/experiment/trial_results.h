/* Turns labelled intervals into profiles and pairs, and saves each as soon as it is whole. A live
 * experiment and a replayed trace both go through here, which is why their results are the same. */
#pragma once

#include "user/contention/experiment/phase.h"
#include "user/contention/experiment/stressor.h"
#include "user/contention/profiles/store.h"
#include "user/run/fingerprint.h"
#include "user/stats/trials.h"
#include "user/trace/interval.h"

/* All is borrowed for as long as the results live. */
struct trial_results_setup {
	const char *source; /* In messages. */
	struct error *error;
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

struct pairing {
	struct phase_participant participants[2];
	struct trials slowdowns[2]; /* Of each side, by the other. */
};

struct phase_counts {
	struct phase phase;                    /* Its number is 0 if there is none. */
	struct sample total[PARTICIPANTS_MAX]; /* By participant. */
	struct sample whole[PARTICIPANTS_MAX]; /* Up to the last unit of work that it completed. */
	bool lossy;
};

/* Starts zeroed but for the first two. */
struct trial_results {
	struct trial_results_setup setup;
	enum metric metric; /* That of the conditions. */
	/* The latest three phases, which may be a trial. */
	struct phase_counts first, middle, open;
	struct pairing pairings[STRESSOR_COUNT]; /* The unfinished ones. */
	size_t pairing_count;
	struct sample subject_alone; /* Since the last result. */
	struct trials mix;           /* Likewise: the subject's, beside several neighbours. */
	size_t saved;                /* How many profiles and pairs. */
};

/* Takes every interval, in order. One without a label ends the phase before it. */
int trial_results_add(struct trial_results *results, const struct interval *interval);

/* How far the trials of an unfinished pairing scatter, in both directions together. */
double trial_results_spread(struct trial_results *results, const char *subject,
			    const char *neighbour);
