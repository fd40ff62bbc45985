/* One profile for all the tenants of a host, measured at the same time. */
#pragma once

#include "user/contention/experiment/tenant_experiment.h"

/* Takes an experiment that has just been opened. If that names no tenant, the mix is every busy VM,
 * container, pod, job and service. The caller frees *out, which a dry run leaves alone. */
int whole_host_measure(struct tenant_experiment *experiment, const char *name,
		       struct profile **out);
