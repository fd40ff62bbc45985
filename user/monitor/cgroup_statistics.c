#include "user/monitor/cgroup_statistics.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "user/base/clock.h"
#include "user/base/memory.h"

#define REST_READS 30 /* A controller can be enabled at any time, so look again now and then. */

/* The first total in a pressure file is that of "some": at least one task was stalled. */
static const struct source {
	const char *file, *key;
} sources[] = {
	[COUNT_THROTTLED_NS] = { "cpu.stat", "\nthrottled_usec " },
	[COUNT_IO_PRESSURE_NS] = { "io.pressure", " total=" },
	[COUNT_MEMORY_PRESSURE_NS] = { "memory.pressure", " total=" },
};

static int64_t read_total_us(int fd, const char *key)
{
	char text[1024];
	const ssize_t length = pread(fd, text, sizeof(text) - 1, 0);
	const char *found;
	int64_t total_us;

	if (length < 0)
		return UNKNOWN;
	text[length] = '\0';
	found = strstr(text, key);
	total_us = found ? strtoll(found + strlen(key), NULL, 10) : UNKNOWN;
	return total_us < 0 || total_us > INT64_MAX / NS_PER_US ? UNKNOWN : total_us;
}

int64_t cgroup_statistic_read(struct cgroup_statistic *statistic, enum count kind,
			      const char *mount, const char *cgroup)
{
	const int64_t before_us = statistic->total_us;
	int64_t now_us;

	if (statistic->rest) {
		statistic->rest--;
		return UNKNOWN;
	}
	if (!statistic->fd) {
		char *const path = xasprintf("%s%s/%s", mount, cgroup, sources[kind].file);

		statistic->fd = open(path, O_RDONLY | O_CLOEXEC);
		free(path);
	}
	now_us = statistic->fd < 0 ? UNKNOWN : read_total_us(statistic->fd, sources[kind].key);
	/* Opening costs several reads, but half of the descriptors are left for all else. */
	if (now_us == UNKNOWN || !statistic->fd || statistic->fd > getdtablesize() / 2)
		cgroup_statistic_close(statistic);
	if (now_us == UNKNOWN) {
		statistic->rest = REST_READS;
		return UNKNOWN;
	}
	statistic->total_us = now_us;
	return now_us < before_us ? UNKNOWN : (now_us - before_us) * NS_PER_US;
}

int64_t cgroup_statistic_read_pressure(struct cgroup_statistic *statistic,
				       const struct cgroup_statistic *host, enum count kind,
				       const char *mount, const char *cgroup)
{
	if (statistic->fd && host->fd && statistic->host_us == host->total_us)
		return 0;
	statistic->host_us = host->total_us;
	return cgroup_statistic_read(statistic, kind, mount, cgroup);
}

void cgroup_statistic_close(struct cgroup_statistic *statistic)
{
	if (statistic->fd > 0)
		close(statistic->fd);
	statistic->fd = 0;
}
