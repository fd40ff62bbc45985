/* A time that a cgroup's file adds up, such as its throttling, as growth from read to read. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "user/trace/interval.h"

/* Starts zeroed, which suits a cgroup that was made while the monitor ran. */
struct cgroup_statistic {
	int64_t total_us;
	int64_t host_us; /* A pressure: the host's total when this was last read. */
	int fd;          /* Kept between reads, or 0. */
	unsigned rest;   /* Reads to skip, since the cgroup lacked the figure. */
};

/* kind is COUNT_THROTTLED_NS or one of the pressures. Returns UNKNOWN where the cgroup lacks the
 * figure, or is gone. Nothing is printed. */
int64_t cgroup_statistic_read(struct cgroup_statistic *statistic, enum count kind,
			      const char *mount, const char *cgroup);

/* The same for a pressure. No cgroup stalls without the host doing so, which saves most reads.
 * host is the root cgroup's statistic, just taken. */
int64_t cgroup_statistic_read_pressure(struct cgroup_statistic *statistic,
				       const struct cgroup_statistic *host, enum count kind,
				       const char *mount, const char *cgroup);

/* Gives up the descriptor; the statistic can still be read. */
void cgroup_statistic_close(struct cgroup_statistic *statistic);
