/* Runs phases: starts and stops workloads and stressors in cgroups of their own, and hands over
 * what the monitor counts as labelled intervals. */
#pragma once

#include "user/base/error.h"
#include "user/contention/experiment/phase.h"
#include "user/contention/experiment/stressor.h"
#include "user/trace/header.h"

struct rig;
struct member; /* A workload, or the crew of stressors. The rig owns it. */

/* A member in its part. A workload must keep its CPU through all phases that are compared. */
struct player {
	struct member *member;
	int cpu;                /* Of a workload. */
	enum stressor stressor; /* Of the crew. */
};

struct rig_sink {
	int (*take)(void *context, const struct interval *interval, struct error *error);
	void *context;
};

/* limit_ns is for one run of a workload. */
int rig_open(int64_t limit_ns, bool force_counters, struct rig_sink sink, struct rig **out,
	     struct error *error);
void rig_close(struct rig *rig, struct error *error); /* Nothing runs on. Accepts NULL. */

const struct trace_header *rig_header(const struct rig *rig);

/* Runs the command once, unmeasured: that warms the page cache, and a command that cannot work
 * fails here. The command and the directory are borrowed for as long as it plays. */
int rig_add_workload(struct rig *rig, const char *name, char *const *command, const char *directory,
		     int cpu, struct member **out, struct error *error);

/* At most once. */
int rig_add_crew(struct rig *rig, const struct crew_plan *plan, struct member **out,
		 struct error *error);

const char *player_name(const struct player *player);

/* One phase of up to PARTIES_MAX players. It lasts until each workload has completed a run, and
 * whichever ends earlier is started again at once, so that no run that counts lacks its neighbour.
 * -EINTR, silently: interrupted(). */
int rig_play(struct rig *rig, const struct player *players, size_t count, struct error *error);

/* Hands over an interval without a label, which shows that the phase before it is complete. */
int rig_pause(struct rig *rig, struct error *error);

/* Marks the profile of one player, the pair of two, or the mix of more as whole. */
int rig_mark_finished(struct rig *rig, const struct player *players, size_t count,
		      struct error *error);
