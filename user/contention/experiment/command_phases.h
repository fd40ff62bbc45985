/* The phases of an experiment on commands. What the monitor counts in them is recorded as labelled
 * intervals. */
#pragma once

#include "user/contention/experiment/command_experiment.h"

/* Runs the command once on that CPU, unmeasured: that warms the page cache, and a command that
 * cannot work fails here. The strings are borrowed for as long as it takes part. */
int command_phases_add(struct command_experiment *experiment, const char *name,
		       char *const *command, const char *directory, int cpu,
		       struct participant *out);

/* At most once. *out is their pattern, for series_add_stressors(). */
int command_phases_add_stressors(struct command_experiment *experiment, struct participant *out);

/* One phase of up to PARTICIPANTS_MAX. It lasts until each command has completed a run, and
 * whichever ends earlier is started again at once, so that no run that counts lacks its neighbour.
 * -EINTR, without a message: interrupted(). */
int command_phases_run(struct command_experiment *experiment,
		       const struct participant *participants, size_t count);

/* Records an interval without a label, which shows that the phase before it is complete. */
int command_phases_end(struct command_experiment *experiment);

/* Marks the profile of one participant, the pair of two, or the mix of more as whole. */
int command_phases_finish(struct command_experiment *experiment,
			  const struct participant *participants, size_t count);
