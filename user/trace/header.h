/* What all the intervals of a monitor or a trace have in common. */
#pragma once

#include "user/host/topology.h"
#include "user/trace/interval.h"

/* A sample says where its tenant ran in one integer, so a host has at most this many places. On a
 * small one each CPU is a place; on a large one, a few neighbouring CPUs under one cache. */
#define PLACES_MAX 63

struct cpu_place {
	int place;
	int cache; /* Equal for CPUs under one last-level cache; -1 if unknown. */
};

/* The modes of the CPU in which cycles and instructions count. docs/formats.md lists the others. */
#define MODES_ALL "all"
#define MODES_GUEST "guest"
#define MODES_SIZE 96

struct legend {
	enum metric metric;
	char modes[MODES_SIZE];              /* Empty if unknown. */
	char *host_type;                     /* NULL if unknown. */
	char *event_names[EXTRA_EVENTS_MAX]; /* Of counts[COUNT_EVENT] and on. */
	size_t event_count;
	struct cpu_place *cpus; /* By the kernel's number; none in an imported trace. */
	size_t cpu_count;
};

/* Gives each possible CPU a place. Those that are offline share the last one. */
void legend_place_cpus(struct legend *legend, const struct topology *topology, size_t possible);

/* The CPUs of these places, as "0-3,8", or NULL for none. The caller frees it. */
char *legend_cpus_text(const struct legend *legend, uint64_t places);

/* The metric as profiles and models must name it to fit: "cpi", but "cpi:user" for some modes only.
 * NULL for none. The caller frees it. */
char *legend_metric_name(const struct legend *legend);

/* What is unknown matches anything. */
bool legend_fits_modes(const struct legend *legend, const struct legend *other);
bool legend_fits_host_type(const struct legend *legend, const char *host_type);

/* Fails unless the costs under one legend can be compared with those under a baseline's. */
int legend_require_comparable(const struct legend *legend, const struct legend *baseline,
			      bool mix_host_types);

void legend_release(struct legend *legend);
