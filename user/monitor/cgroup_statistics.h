/* A count that a cgroup's file adds up, such as its throttling, as growth from read to read. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "user/trace/interval.h"

/* Starts zeroed, which suits a cgroup that was made while the monitor ran. */
struct cgroup_statistic {
	int64_t total;      /* As the file has it. */
	int64_t host_total; /* The host's total when this was last read. */
	int fd;             /* Kept between reads, or 0. */
	unsigned rest;      /* Reads to skip, since the cgroup lacked the figure. */
};

/* kind is one that has a cgroup file. Returns UNKNOWN where the cgroup lacks it, or is gone. */
int64_t cgroup_statistic_read(struct cgroup_statistic *statistic, enum count kind,
			      const char *mount, const char *cgroup);

/* The same for a count that follows the host's. host is the root cgroup's, just read. */
int64_t cgroup_statistic_read_below(struct cgroup_statistic *statistic,
				    const struct cgroup_statistic *host, enum count kind,
				    const char *mount, const char *cgroup);

/* Gives up the descriptor; the statistic can still be read. */
void cgroup_statistic_close(struct cgroup_statistic *statistic);
