#include "user/monitor/cgroup_statistics.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "user/base/clock.h"
#include "user/base/memory.h"

#define REST_READS 30 /* A controller can be enabled at any time, so look again now and then. */

const struct count_spec cpu_pressure_spec = {
	.is_time = true, .cgroup = { .file = "cpu.pressure", .after = { " total=" } }
};

static int64_t read_total(int fd, const char *const after[2], int64_t unit)
{
	char text[8192];
	const ssize_t length = pread(fd, text, sizeof(text) - 1, 0);
	int64_t total = 0;

	if (length <= 0)
		return UNKNOWN;
	text[length] = '\0';
	for (size_t i = 0; i < 2 && after[i]; i++) {
		const char *const found = strstr(text, after[i]);
		const int64_t part = found ? strtoll(found + strlen(after[i]), NULL, 10) : UNKNOWN;

		total = count_sum(total, part < 0 ? UNKNOWN : part);
	}
	return total > INT64_MAX / unit ? UNKNOWN : total;
}

int64_t cgroup_statistic_read(struct cgroup_statistic *statistic, const struct count_spec *spec,
			      const struct cgroup_mounts *mounts, const char *cgroup)
{
	const bool is_v1 = mounts->v1_memory && spec->cgroup.v1_file, was_open = statistic->fd;
	const int64_t unit = spec->is_time ? NS_PER_US : 1, before = statistic->total;
	int64_t now;

	if (statistic->rest) {
		statistic->rest--;
		return UNKNOWN;
	}
	if (!was_open) {
		char *const path =
			xasprintf("%s%s/%s", is_v1 ? mounts->v1_memory : mounts->v2, cgroup,
				  is_v1 ? spec->cgroup.v1_file : spec->cgroup.file);

		statistic->fd = open(path, O_RDONLY | O_CLOEXEC);
		free(path);
	}
	now = statistic->fd < 0
		      ? UNKNOWN
		      : read_total(statistic->fd,
				   is_v1 ? spec->cgroup.v1_after : spec->cgroup.after, unit);
	statistic->known = now != UNKNOWN;
	/* Opening costs several reads, but half of the descriptors are left for all else. */
	if (now == UNKNOWN || !statistic->fd || (!was_open && statistic->fd > getdtablesize() / 2))
		cgroup_statistic_close(statistic);
	if (now == UNKNOWN) {
		statistic->rest = REST_READS;
		return UNKNOWN;
	}
	statistic->total = now;
	if (spec->is_level)
		return now * unit;
	return now < before ? UNKNOWN : (now - before) * unit;
}

bool cgroup_statistic_stands_still(const struct cgroup_statistic *statistic,
				   const struct cgroup_statistic *host)
{
	return statistic->known && host->known && statistic->host_total == host->total;
}

void cgroup_statistic_close(struct cgroup_statistic *statistic)
{
	if (statistic->fd > 0)
		close(statistic->fd);
	statistic->fd = 0;
}
