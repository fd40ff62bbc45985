/* A count that a cgroup's file tells, such as its stall, as growth from read to read. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "user/host/cgroup.h"
#include "user/trace/interval.h"

/* Starts zeroed, which suits a cgroup that was made while the monitor ran. */
struct cgroup_statistic {
	int64_t total;      /* As the file has it. */
	int64_t host_total; /* The host's total when this was last read. */
	int fd;             /* Kept between reads, or 0. */
	unsigned rest;      /* Reads to skip, since the cgroup lacked the figure. */
	bool known;         /* The last read found it. */
};

/* No count of a sample, but it tells that a tenant which did not run wanted to. */
extern const struct count_spec cpu_pressure_spec;

/* spec has a cgroup file. Returns UNKNOWN where the cgroup lacks it, or is gone. */
int64_t cgroup_statistic_read(struct cgroup_statistic *statistic, const struct count_spec *spec,
			      const struct cgroup_mounts *mounts, const char *cgroup);

/* For a count that follows the host's: whether it cannot have grown. host was just read. */
bool cgroup_statistic_stands_still(const struct cgroup_statistic *statistic,
				   const struct cgroup_statistic *host);

/* Gives up the descriptor; the statistic can still be read. */
void cgroup_statistic_close(struct cgroup_statistic *statistic);
