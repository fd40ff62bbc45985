#include "user/monitor/cgroup_statistics.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "user/base/clock.h"
#include "user/base/memory.h"

#define REST_READS 30 /* A controller can be enabled at any time, so look again now and then. */

static int64_t read_total(int fd, const char *key, int64_t unit)
{
	char text[1024];
	const ssize_t length = pread(fd, text, sizeof(text) - 1, 0);
	const char *found;
	int64_t total;

	if (length < 0)
		return UNKNOWN;
	text[length] = '\0';
	found = strstr(text, key);
	total = found ? strtoll(found + strlen(key), NULL, 10) : UNKNOWN;
	return total < 0 || total > INT64_MAX / unit ? UNKNOWN : total;
}

int64_t cgroup_statistic_read(struct cgroup_statistic *statistic, enum count kind,
			      const char *mount, const char *cgroup)
{
	const struct count_spec *const spec = &count_specs[kind];
	const int64_t unit = spec->is_time ? NS_PER_US : 1, before = statistic->total;
	int64_t now;

	if (statistic->rest) {
		statistic->rest--;
		return UNKNOWN;
	}
	if (!statistic->fd) {
		char *const path = xasprintf("%s%s/%s", mount, cgroup, spec->cgroup.file);

		statistic->fd = open(path, O_RDONLY | O_CLOEXEC);
		free(path);
	}
	now = statistic->fd < 0 ? UNKNOWN : read_total(statistic->fd, spec->cgroup.after, unit);
	/* Opening costs several reads, but half of the descriptors are left for all else. */
	if (now == UNKNOWN || !statistic->fd || statistic->fd > getdtablesize() / 2)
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

int64_t cgroup_statistic_read_below(struct cgroup_statistic *statistic,
				    const struct cgroup_statistic *host, enum count kind,
				    const char *mount, const char *cgroup)
{
	if (statistic->fd && host->fd && statistic->host_total == host->total)
		return 0;
	statistic->host_total = host->total;
	return cgroup_statistic_read(statistic, kind, mount, cgroup);
}

void cgroup_statistic_close(struct cgroup_statistic *statistic)
{
	if (statistic->fd > 0)
		close(statistic->fd);
	statistic->fd = 0;
}
