/* The groups of stressor threads at the sites around a running tenant. In a trace they are all one
 * tenant. */
#pragma once

#include "user/base/error.h"
#include "user/contention/experiment/stressor.h"
#include "user/contention/experiment/tenant_layout.h"
#include "user/monitor/monitor.h"

struct stressor_groups;

/* Starts them, idle. The layout is borrowed. Close *out even after an error, and before the
 * sandbox. */
int stressor_groups_open(const struct tenant_layout *layout, struct working_sets sets,
			 struct sandbox *sandbox, struct monitor *monitor,
			 struct stressor_groups **out, struct error *error);
void stressor_groups_close(struct stressor_groups *groups, struct error *error); /* Accepts NULL. */

uint32_t stressor_groups_tenant_id(const struct stressor_groups *groups, size_t site);

/* Sets either the near groups to work, or the one apart. */
int stressor_groups_start(struct stressor_groups *groups, enum stressor stressor, bool apart,
			  struct error *error);
int stressor_groups_stop(struct stressor_groups *groups, struct error *error);

/* Call it after each read of the monitor, with NULL if the interval is not to be counted. */
void stressor_groups_count(struct stressor_groups *groups, const struct interval *interval);

/* What one group did since the start: the one apart, or the near one that met the tenant most.
 * met is the tenant's sample of the same time; if it is NULL, the group is that of last time. */
struct sample stressor_groups_sample(struct stressor_groups *groups, const struct sample *met);
