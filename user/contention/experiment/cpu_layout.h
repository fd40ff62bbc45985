/* Where the victim and its neighbour run in an experiment, and so what they share. */
#pragma once

#include <sched.h>

#include "user/base/error.h"
#include "user/host/topology.h"

enum sharing {
	SHARING_CPU,     /* They take turns on one CPU. */
	SHARING_CORE,    /* They run on the threads of one core. */
	SHARING_CACHE,   /* They run on different cores under one last-level cache. */
	SHARING_DEFAULT, /* Only in a request: whichever suits the host. */
};

#define SHARING_CHOICES "cpu|core|cache" /* In the enum's order. */
#define CPU_LAYOUT_ANY_CPU (-1)

const char *sharing_name(enum sharing sharing);

struct cpu_layout_request {
	enum sharing sharing;
	int victim_cpu; /* Or CPU_LAYOUT_ANY_CPU. */
	unsigned width; /* How many CPUs the neighbour gets; 0 for all that the sharing offers. */
};

struct cpu_layout {
	enum sharing sharing;
	/* Why that is the default, to follow "because": "this host has too few cores". A static
	 * string; NULL if the request named the sharing. */
	const char *reason;
	int victim_cpu;
	cpu_set_t neighbour_cpus; /* One stressor thread runs on each. */
	unsigned width;           /* Their number. */
	int node;                 /* The NUMA node for their memory; -1 on a host with only one. */
};

/* Uses only allowed CPUs. Fails if the host cannot offer the sharing, the CPU or the width. */
int cpu_layout_choose(const struct topology *topology, const struct cpu_layout_request *request,
		      struct cpu_layout *layout, struct error *error);

/* For a stressor without a victim: narrows allowed *cpus to count of them, on as many cores as
 * possible, and gives their NUMA node, or -1 if they have several. */
int cpu_layout_spread(const struct topology *topology, unsigned count, cpu_set_t *cpus, int *node,
		      struct error *error);
