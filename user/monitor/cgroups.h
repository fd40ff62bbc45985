/* The cgroups of the host, by kernel id. An id is never reused, so a path that is made again is a
 * new cgroup whose sums start at zero. */
#pragma once

#include <sys/queue.h>

#include "user/monitor/accumulator.h"
#include "user/monitor/cgroup_statistics.h"
#include "user/monitor/limits.h"

/* A task leaves its cgroup and its pid early in exit(), and is still charged until the end. */
#define LINGER_NS INT64_C(2000000000)

struct cgroup {
	uint64_t id; /* First, so that a bare id serves as a key. */
	char *path;
	struct cgroup *parent;
	size_t children;
	bool of_siblings;   /* It has no folder. Its children are its members, even before they run.
			     */
	int64_t removed_ns; /* When it was seen to be gone, or 0. */
	uint64_t scan;      /* The last scan that it was there for. */
	struct cgroup_statistic statistics[COUNT_EVENT]; /* Of the counts that have a file. */
	struct cgroup_statistic cpu_pressure;
	struct limit_sources limit_sources;

	/* These are the aggregator's. */
	bool watched;
	bool in_use;                     /* Its tenant has a sample in this interval. */
	struct cgroup *home;             /* Where its shape has it summed: itself, or above. */
	struct accumulator *accumulator; /* If it is a home. Freed with the cgroup. */
	LIST_HEAD(, cgroup) members;     /* If it is a home: those below it that have run for it. */
	LIST_ENTRY(cgroup) membership;
	const struct cgroup *member_of;
};

struct cgroups;

/* mounts is borrowed until cgroups_free(). */
struct cgroups *cgroups_new(const struct cgroup_mounts *mounts);
void cgroups_free(struct cgroups *cgroups); /* Accepts NULL. */

/* Reads the mounted hierarchy. The first scan also sets the statistics' starting points. */
void cgroups_scan(struct cgroups *cgroups);

/* Follows the making or removal of one cgroup. */
void cgroups_note(struct cgroups *cgroups, const struct cgroup_message *message);

/* Each gives NULL for an unknown cgroup. A path is from the mount, or includes it. */
struct cgroup *cgroups_find(struct cgroups *cgroups, uint64_t id);
struct cgroup *cgroups_find_path(struct cgroups *cgroups, const char *path);

/* Those without children. The caller frees the array, whose cgroups last until the next sweep. */
struct cgroup **cgroups_leaves(const struct cgroups *cgroups, size_t *count);

/* Call it once an interval: frees the cgroups that are not in use and can get no more time. */
void cgroups_sweep(struct cgroups *cgroups);
