/* Where stressors stand around a running tenant, which is never moved. */
#pragma once

#include "user/base/error.h"
#include "user/contention/experiment/cpu_layout.h"
#include "user/contention/experiment/running_tenant.h"

#define SITES_NEAR_MAX 8

/* The CPUs of one group, and the NUMA node of its memory. */
struct stressor_site {
	cpu_set_t cpus;
	int node;
};

struct tenant_layout {
	enum sharing sharing;
	unsigned width; /* Of each site. */
	/* The first few are near the tenant. To share a CPU there is one on each that it may use,
	 * or the scheduler would take it to a free one. */
	struct stressor_site sites[SITES_NEAR_MAX + 1];
	size_t near_count, count;
	size_t apart; /* The site that is out of the tenant's reach, unless that is paused. */
};

/* The request's CPU, if it names one, takes the place of the tenant's home. Fails if the tenant is
 * not to be paused, and no place is out of its reach. */
int tenant_layout_choose(const struct topology *topology, const struct cpu_layout_request *request,
			 const struct running_tenant *running, bool pauses,
			 struct tenant_layout *out, struct error *error);

/* The CPUs of the first so many sites. */
cpu_set_t tenant_layout_cpus(const struct tenant_layout *layout, size_t count);

/* Fails unless the two are allowed CPUs on which they can share that. */
int tenant_layout_check_pair(const struct topology *topology, enum sharing sharing,
			     const struct running_tenant *a, const struct running_tenant *b,
			     struct error *error);
