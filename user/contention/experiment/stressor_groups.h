/* The groups of stressor threads at the sites around a running tenant. In a trace they are all one
 * tenant. */
#pragma once

#include "user/contention/experiment/experiment.h"
#include "user/contention/experiment/tenant_layout.h"

struct placed_group {
	struct stressor_group *group;
	struct child *process;
	uint32_t tenant_id;
	uint64_t operations; /* At the last count. */
	struct sample sum;
};

struct stressor_groups {
	const struct tenant_layout *layout; /* NULL until they are opened. */
	struct error *error;                /* The experiment's. */
	struct placed_group all[SITES_NEAR_MAX + 1];
	struct tenant tenant;
	struct sample idle;
	size_t closest;
	bool apart;
};

/* Starts them, idle. The layout is borrowed. Close them even after an error, and before the
 * experiment. */
int stressor_groups_open(struct stressor_groups *groups, const struct experiment *experiment,
			 const struct tenant_layout *layout, struct working_sets sets);
void stressor_groups_close(struct stressor_groups *groups);

/* Sets either the near groups to work, or the one apart. */
int stressor_groups_start(struct stressor_groups *groups, enum stressor stressor, bool apart);
int stressor_groups_stop(struct stressor_groups *groups);

/* Call it after each read of the monitor, with NULL if the interval is not to be counted. */
void stressor_groups_count(struct stressor_groups *groups, const struct interval *interval);

/* What one group did since the start: the one apart, or the near one that met the tenant most.
 * met is the tenant's sample of the same time; if it is NULL, the group is that of last time. */
struct sample stressor_groups_sample(struct stressor_groups *groups, const struct sample *met);
