/* The phases of an experiment on running tenants. Each is recorded as one labelled interval. */
#pragma once

#include "user/contention/experiment/tenant_experiment.h"

/* As struct experiment_kind takes them. */
int tenant_phases_run(void *context, const struct participant pair[2], enum sides sides);
int tenant_phases_finish(void *context, const struct participant *participants, size_t count);

/* One phase, which is not recorded, of all tenants as the subject and a stressor as the neighbour.
 * samples has a place for each tenant and then the stressor; those of whoever takes part are set.
 */
int tenant_phases_run_all(struct tenant_experiment *experiment, enum sides sides,
			  enum stressor stressor, struct sample *samples);
