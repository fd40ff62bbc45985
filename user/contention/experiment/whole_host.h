/* One profile for all the tenants of a host, measured at the same time. */
#pragma once

#include "user/contention/experiment/tenant_experiment.h"

/* Takes a visit that has just been opened. If that names no tenant, the mix is every busy VM,
 * container, pod, job and service. The caller frees *out, which a dry run leaves alone. */
int measure_host(struct visit *visit, const char *name, struct profile **out);
