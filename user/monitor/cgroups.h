/* The cgroups of the host, by kernel id. An id is never reused, so a path that is made again is a
 * new cgroup with nothing on its account. */
#pragma once

#include "user/monitor/accumulator.h"
#include "user/monitor/cgroup_statistics.h"

/* A task leaves its cgroup and its pid early in exit(), and is still charged until the end. */
#define LINGER_NS INT64_C(2000000000)

struct cgroup {
	uint64_t id; /* First, so that a bare id serves as a key. */
	char *path;
	struct cgroup *parent;
	size_t children;
	int64_t removed_ns; /* When it was seen to be gone, or 0. */
	uint64_t scan;      /* The last scan that it was there for. */
	struct gauge throttled, io_pressure, memory_pressure;

	/* These are the ledger's. */
	bool watched;
	bool in_use;             /* In this interval, by itself or from below. */
	struct cgroup *home;     /* Where its shape has it summed: itself, or above. */
	struct account *account; /* If it is a home. Freed with the cgroup. */
};

struct registry;

struct registry *registry_new(const char *mount);
void registry_free(struct registry *registry); /* Accepts NULL. */

/* Reads the mounted hierarchy. The first scan also sets the gauges' starting points. */
void registry_scan(struct registry *registry);

/* Follows the making or removal of one cgroup. */
void registry_note(struct registry *registry, const struct cgroup_message *message);

/* Each gives NULL for an unknown cgroup. A path is from the mount, or includes it. */
struct cgroup *registry_find(struct registry *registry, uint64_t id);
struct cgroup *registry_find_path(struct registry *registry, const char *path);

const char *registry_mount(const struct registry *registry);

/* Call it once an interval: frees the cgroups that are not in use and can get no more time. */
void registry_sweep(struct registry *registry);
