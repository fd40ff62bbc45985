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

int64_t gauge_take(struct gauge *gauge, enum count kind, const char *mount, const char *cgroup)
{
	const int64_t before_us = gauge->total_us;
	int64_t now_us;

	if (gauge->rest) {
		gauge->rest--;
		return UNKNOWN;
	}
	if (!gauge->fd) {
		char *const path = xasprintf("%s%s/%s", mount, cgroup, sources[kind].file);

		gauge->fd = open(path, O_RDONLY | O_CLOEXEC);
		free(path);
	}
	now_us = gauge->fd < 0 ? UNKNOWN : read_total_us(gauge->fd, sources[kind].key);
	/* Opening costs several reads, but half of the descriptors are left for all else. */
	if (now_us == UNKNOWN || !gauge->fd || gauge->fd > getdtablesize() / 2)
		gauge_close(gauge);
	if (now_us == UNKNOWN) {
		gauge->rest = REST_READS;
		return UNKNOWN;
	}
	gauge->total_us = now_us;
	return now_us < before_us ? UNKNOWN : (now_us - before_us) * NS_PER_US;
}

int64_t gauge_take_pressure(struct gauge *gauge, const struct gauge *host, enum count kind,
			    const char *mount, const char *cgroup)
{
	if (gauge->fd && host->fd && gauge->host_us == host->total_us)
		return 0;
	gauge->host_us = host->total_us;
	return gauge_take(gauge, kind, mount, cgroup);
}

void gauge_close(struct gauge *gauge)
{
	if (gauge->fd > 0)
		close(gauge->fd);
	gauge->fd = 0;
}
