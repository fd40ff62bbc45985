/* The host's CPUs and what they share, as hwloc reports them. With HWLOC_SYNTHETIC or
 * HWLOC_XMLFILE in the environment, it is that imagined host instead. */
#pragma once

#include <sched.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "user/base/error.h"
#include "user/host/cpu_set.h"

struct topology_cpu {
	int id;       /* The kernel's number. */
	bool allowed; /* By this process's affinity and cpuset. Such an id fits a cpu_set_t. */
	int core;     /* Equal for the threads of one core. */
	int cache;    /* Equal for CPUs under one last-level cache; -1 if none is reported. */
	int node;     /* The kernel's number of its NUMA node; -1 on a host with only one. */
	uint64_t cache_bytes;      /* Of the last-level cache; 0 if not reported. */
	uint64_t core_cache_bytes; /* Of the largest cache that no other core uses, or 0. */
};

struct topology {
	struct topology_cpu *cpus; /* Those online, core by core. At least one is allowed. */
	size_t cpu_count;
	bool virtual_machine;
	/* The CPU model and its caches, whichever CPUs are allowed:
	 * "AMD EPYC 7763 64-Core Processor, L1 32K, L2 512K, L3 32M". */
	char *host_type;
};

int topology_load(struct topology *topology, struct error *error);
void topology_free(struct topology *topology); /* Accepts a zeroed one. */

/* NULL unless that CPU is online and allowed. */
const struct topology_cpu *topology_allowed_cpu(const struct topology *topology, int id);

/* Fails unless it is, and names those that are. */
int topology_require_cpu(const struct topology *topology, int id, struct error *error);

cpu_set_t topology_allowed_cpus(const struct topology *topology);

/* Reads the notation of cpu_list_text(), and refuses a CPU that is not allowed. */
int cpu_list_parse(const struct topology *topology, const char *text, cpu_set_t *cpus,
		   struct error *error);
