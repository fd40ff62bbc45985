/* The trace of an experiment: enough to derive its results again, anywhere, without privileges. */
#pragma once

#include "user/base/error.h"
#include "user/contention/experiment/trial_results.h"
#include "user/trace/trace.h"

/* Records what replay_trace() needs besides the intervals. */
int replay_prepare(struct trace_writer *writer, const struct trial_results_setup *setup,
		   struct error *error);

bool replay_is_experiment(const struct trace_reader *reader);

/* Saves the profiles and pairs that were finished in the trace. They lack only their commands. */
int replay_trace(const char *path, struct store *store, struct error *error);
