/* The crews at the posts around a running tenant. In a trace they are all one tenant. */
#pragma once

#include "user/base/error.h"
#include "user/contention/experiment/stressor.h"
#include "user/contention/experiment/tenant_layout.h"
#include "user/monitor/monitor.h"

struct pickets;

/* Starts them, idle. The posting is borrowed. Close *out even after an error, and before the
 * sandbox. */
int pickets_open(const struct posting *posting, struct working_sets sets, struct sandbox *sandbox,
		 struct monitor *monitor, struct pickets **out, struct error *error);
void pickets_close(struct pickets *pickets, struct error *error); /* Accepts NULL. */

uint32_t pickets_tenant_id(const struct pickets *pickets, size_t post);

/* Sets either the near crews to work, or the one apart. */
int pickets_start(struct pickets *pickets, enum stressor stressor, bool apart, struct error *error);
int pickets_stop(struct pickets *pickets, struct error *error);

/* Call it after each read of the monitor, with NULL if the interval is not to be counted. */
void pickets_count(struct pickets *pickets, const struct interval *interval);

/* What one crew did since the start: the one apart, or the near one that met the tenant most.
 * met is the tenant's sample of the same time; if it is NULL, the crew is that of last time. */
struct sample pickets_sample(struct pickets *pickets, const struct sample *met);
