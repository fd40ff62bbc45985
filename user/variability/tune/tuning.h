/* The loop of Guo et al.'s Figure 2: choose a configuration, measure it, fit again, and stop when
 * the budget is spent or the model is good enough. */
#pragma once

#include "user/base/error.h"
#include "user/variability/tune/runner.h"

#define CURVE_POINTS_MAX 12
#define FINALISTS_MAX 4
#define PLAY_OFF_ROUNDS 3

/* The caller owns the members. */
struct tuning {
	struct search search; /* It chooses the runs. */
	bool maximize;        /* It chooses the winner, whatever the search aims at. */
	struct runner runner;
	struct journal *journal;
	size_t repeats;

	size_t runs;         /* In the journal, at most SEARCH_RUNS_MAX. */
	int64_t duration_ns; /* After it, no run starts; 0 is no limit. */
	double error;        /* An estimated error that is low enough; NAN if none is. */
};

enum stop {
	STOP_RUNS,
	STOP_DURATION,
	STOP_ERROR,
	STOP_EXHAUSTED,
};

/* What was known after some runs. Either figure may be NAN. */
struct curve_point {
	size_t runs;
	double best, error;
};

struct tuned {
	enum stop stop;
	const struct search_run
		*winner; /* In the journal; NULL if no run of the space succeeded. */
	struct curve_point curve[CURVE_POINTS_MAX];
	size_t point_count;
};

size_t tuning_usual_runs(const struct space *space);

/* Goes on from what the journal holds, and says how each run went. */
int tuning_run(const struct tuning *tuning, struct tuned *out, struct error *error);

/* On a noisy host the best run may be merely the luckiest. This measures the best few again, in
 * turns, and makes the one with the best median the winner, of which there must be one already. */
int tuning_play_off(const struct tuning *tuning, struct tuned *tuned, struct error *error);
