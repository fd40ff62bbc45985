/* The limits that cgroups set. A cgroup's files are read once for all the tenants below it, and
 * again only when inotify tells of a write. */
#pragma once

#include "user/host/cgroup.h"
#include "user/trace/interval.h"

struct limits;

/* The folders whose limits hold for the tasks of one cgroup. Starts zeroed. */
struct limit_sources {
	struct limit_folder *v2, *v1;
	int64_t v1_found_ns;
};

/* mounts is borrowed until limits_free(). */
struct limits *limits_new(const struct cgroup_mounts *mounts);
void limits_free(struct limits *limits); /* Release all sources first. */

/* Takes in what has changed. This ends the life of the limits in earlier samples. */
void limits_begin_interval(struct limits *limits);

/* Adds the limits of the cgroup and of those above it, if the sample lacks them. Finish one sample
 * before the next. The caller frees sample->limits, but not its strings. */
void limits_add(struct limits *limits, struct limit_sources *sources, const char *cgroup,
		struct sample *sample);

void limit_sources_release(struct limit_sources *sources);
