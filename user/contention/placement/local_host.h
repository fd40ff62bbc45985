/* The host that this program runs on, as a placement sees it, and the CPUs behind its positions. */
#pragma once

#include "user/contention/placement/place.h"
#include "user/host/topology.h"

struct local_host {
	struct topology topology;
	/* Its allowed CPUs, cut down until all nodes have as many caches, and all caches as many
	 * CPUs. In order of node, cache and core. */
	struct topology_cpu *usable;
	unsigned cpus, nodes, caches;
	const char *name; /* Of its row; NULL: localhost, or the host name. */
};

/* name is borrowed. Release the host after a failure too. */
int local_host_load(const char *name, struct local_host *local, struct error *error);
void local_host_release(struct local_host *local);

bool local_host_is_named(const struct local_host *local, const char *name);

/* In the kernel's numbers. Both are empty for a workload on another host. */
struct pinning {
	cpu_set_t cpus, nodes;
};

/* Gives each workload of the fleet's local host a CPU for each vCPU, under the caches of its
 * position. CPUs are shared only where those caches have no free one. Fails if the host's row
 * describes another machine. The caller frees *out, which has one element a workload. */
int local_host_pin(const struct local_host *local, const struct fleet *fleet,
		   const struct plan *plan, struct pinning **out, struct error *error);
