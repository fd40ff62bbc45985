/* The order of the trials of one subject (A) with its neighbours (1, 2...). A trial is three
 * phases: one participant alone, both together, the other alone. Each neighbour's trials alternate
 * between the two orders, so that a steady drift cancels, and two neighbours share the subject's
 * phase between them:
 *
 *	1  A+1  A  A+2  2  3  A+3  A  A+1  1  2  A+2  A ...
 *
 * The first half of the time goes to all neighbours alike. The rest is dealt out once, to those
 * whose intervals are widest: repeating until an interval looks narrow would stop at lucky ones. */
#pragma once

#include "user/contention/experiment/stressor.h"

struct trial {
	size_t neighbour;
	bool subject_first;
	bool shares_first; /* Its first phase is the last of the trial before: do not run it. */
	bool last;         /* Of this neighbour. */
};

struct neighbour_account {
	size_t done;
	size_t quota; /* 0 until the rest of the time is dealt out. */
	int64_t spent_ns;
	double spread;
};

/* Starts zeroed but for the first two. Each neighbour gets from TRIALS_MIN to TRIALS_MAX trials,
 * whatever the budget for them all. */
struct schedule {
	size_t count; /* Of neighbours. */
	int64_t budget_ns, spent_ns;
	size_t done;
	struct trial latest;
	struct neighbour_account accounts[STRESSOR_COUNT];
};

/* False once all are done. Report each trial before asking for the next. */
bool schedule_next(struct schedule *schedule, struct trial *trial);

/* spread is that of all trials with this neighbour so far. */
void schedule_report(struct schedule *schedule, int64_t took_ns, double spread);

/* The fraction that is done, as far as can be foreseen. */
double schedule_progress(const struct schedule *schedule);
