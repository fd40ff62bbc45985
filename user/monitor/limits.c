#include "user/monitor/limits.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <unistd.h>

#include "user/base/clock.h"
#include "user/base/compare.h"
#include "user/base/file.h"
#include "user/base/memory.h"
#include "user/base/text.h"

#define V1_QUOTA "cpu.cfs_quota_us"
#define V1_PERIOD "cpu.cfs_period_us"
#define V1_SEARCH_NS (30 * NS_PER_S) /* Nothing tells when a task moves in that hierarchy. */

static const char *const v2_files[] = { "cpu.max", "io.max", "memory.high", "memory.max" };

struct limit_folder {
	int watch; /* First, as the key. Negative without one: it is then read every interval. */
	struct limits *all;
	struct limit_folder *parent;
	size_t users;
	const char *mount;
	char *cgroup;
	struct limit *limits;
	size_t limit_count;
	/* Numbers of intervals. */
	uint64_t read, written, controllers_written, listed;
	uint32_t listed_tenant_id;
};

struct limits {
	const struct cgroup_mounts *mounts;
	int inotify;
	void *by_watch;
	uint64_t interval, overflowed;
	int64_t now_ns;
};

static int compare_watches(const void *a, const void *b)
{
	return COMPARE(*(const int *)a, *(const int *)b);
}

static struct limit_folder *find(const struct limits *limits, int watch)
{
	struct limit_folder *const *const node = tfind(&watch, &limits->by_watch, compare_watches);

	return node ? *node : NULL;
}

/* inotify gives a folder the same watch again, and another to one that was removed and remade. */
static struct limit_folder *hold(struct limits *limits, const char *mount, const char *cgroup)
{
	char *const path = xasprintf("%s%s", mount, cgroup);
	const int watch = inotify_add_watch(limits->inotify, path, IN_MODIFY);
	struct limit_folder *folder = watch < 0 ? NULL : find(limits, watch);
	const int parent_length = (int)(strrchr(cgroup, '/') - cgroup);

	free(path);
	if (!folder) {
		folder = xcalloc(1, sizeof(*folder));
		folder->watch = watch;
		folder->all = limits;
		folder->mount = mount;
		folder->cgroup = xstrdup(cgroup);
		if (watch >= 0)
			xtsearch(folder, &limits->by_watch, compare_watches);
		if (cgroup[1]) {
			char *const parent =
				xasprintf("%.*s", parent_length ? parent_length : 1, cgroup);

			folder->parent = hold(limits, mount, parent);
			free(parent);
		}
	}
	folder->users++;
	return folder;
}

static void forget_limits(struct limit_folder *folder)
{
	while (folder->limit_count)
		free(folder->limits[--folder->limit_count].value);
}

static void release(struct limit_folder *folder)
{
	if (!folder || --folder->users)
		return;
	release(folder->parent);
	if (folder->watch >= 0) {
		inotify_rm_watch(folder->all->inotify, folder->watch);
		tdelete(folder, &folder->all->by_watch, compare_watches);
	}
	forget_limits(folder);
	free(folder->limits);
	free(folder->cgroup);
	free(folder);
}

void limit_sources_release(struct limit_sources *sources)
{
	release(sources->v2);
	release(sources->v1);
	*sources = (struct limit_sources){ 0 };
}

struct limits *limits_new(const struct cgroup_mounts *mounts)
{
	struct limits *const limits = xcalloc(1, sizeof(*limits));

	limits->mounts = mounts;
	limits->inotify = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
	return limits;
}

void limits_free(struct limits *limits)
{
	if (limits->inotify >= 0)
		close(limits->inotify);
	free(limits);
}

static void take_event(struct limits *limits, const struct inotify_event *event)
{
	struct limit_folder *const folder = find(limits, event->wd);

	if (event->mask & IN_Q_OVERFLOW)
		limits->overflowed = limits->interval;
	if (!folder || !event->len)
		return;
	if (!strcmp(event->name, "cgroup.subtree_control"))
		folder->controllers_written = limits->interval;
	if (!strcmp(event->name, V1_QUOTA) || !strcmp(event->name, V1_PERIOD))
		folder->written = limits->interval;
	for (size_t i = 0; i < COUNT_OF(v2_files); i++)
		if (!strcmp(event->name, v2_files[i]))
			folder->written = limits->interval;
}

void limits_begin_interval(struct limits *limits)
{
	_Alignas(struct inotify_event) char events[4096];

	limits->interval++;
	limits->now_ns = monotonic_ns();
	for (ssize_t length; (length = read(limits->inotify, events, sizeof(events))) > 0;)
		for (const char *at = events; at < events + length;) {
			const struct inotify_event *const event = (const void *)at;

			take_event(limits, event);
			at += sizeof(*event) + event->len;
		}
}

static void add_limit(struct limit_folder *folder, const char *file, const char *value)
{
	*APPEND(folder->limits, folder->limit_count) =
		(struct limit){ folder->cgroup, (char *)file, xstrdup(value) };
}

/* io.max has a line for each device that has a limit. They are joined by commas. */
static void read_v2(struct limit_folder *folder, const char *file)
{
	char *const text = file_text("%s%s/%s", folder->mount, folder->cgroup, file);
	char *const value = text ? text_trim(text, "\n") : NULL;

	if (value && *value && !text_starts(value, "max")) {
		for (char *end = value; (end = strchr(end, '\n'));)
			*end = ',';
		add_limit(folder, file, value);
	}
	free(text);
}

static long long read_number(const char *mount, const char *cgroup, const char *file)
{
	char *const path = xasprintf("%s%s/%s", mount, cgroup, file);
	FILE *const stream = fopen(path, "re");
	char line[32];
	const bool found = stream && fgets(line, sizeof(line), stream);

	if (stream)
		fclose(stream);
	free(path);
	return found ? strtoll(line, NULL, 10) : 0;
}

static void read_v1(struct limit_folder *folder)
{
	const long long quota = read_number(folder->mount, folder->cgroup, V1_QUOTA);
	const long long period =
		quota > 0 ? read_number(folder->mount, folder->cgroup, V1_PERIOD) : 0;
	char value[2 * NUMBER_TEXT_SIZE];

	snprintf(value, sizeof(value), "%lld %lld", quota, period);
	if (period > 0)
		add_limit(folder, V1_QUOTA, value);
}

static void refresh(const struct limits *limits, struct limit_folder *folder)
{
	const uint64_t written = folder->watch < 0 ? limits->interval : folder->written;

	if (folder->read && folder->read >= written && folder->read >= limits->overflowed &&
	    (!folder->parent || folder->read >= folder->parent->controllers_written))
		return;
	folder->read = limits->interval;
	forget_limits(folder);
	if (folder->mount == limits->mounts->v1_cpu)
		read_v1(folder);
	else
		for (size_t i = 0; i < COUNT_OF(v2_files); i++)
			read_v2(folder, v2_files[i]);
}

/* The outermost come first. */
static void list(const struct limits *limits, struct limit_folder *folder, struct sample *sample)
{
	if (!folder ||
	    (folder->listed == limits->interval && folder->listed_tenant_id == sample->tenant->id))
		return;
	folder->listed = limits->interval;
	folder->listed_tenant_id = sample->tenant->id;
	list(limits, folder->parent, sample);
	refresh(limits, folder);
	for (size_t i = 0; i < folder->limit_count; i++) {
		const struct limit *const limit = &folder->limits[i];
		bool is_new = true; /* A folder without a watch is held once for each user. */

		for (size_t j = 0; folder->watch < 0 && j < sample->limit_count; j++)
			is_new &= sample->limits[j].file != limit->file ||
				  strcmp(sample->limits[j].cgroup, limit->cgroup) != 0;
		if (is_new)
			*APPEND(sample->limits, sample->limit_count) = *limit;
	}
}

/* v1's hierarchy need not resemble v2's, so a task of the cgroup is asked where it is. */
static void find_v1(struct limits *limits, struct limit_sources *sources, const char *cgroup)
{
	const long long thread = read_number(limits->mounts->v2, cgroup, "cgroup.threads");
	char *const text = thread > 0 ? file_text("/proc/%lld/cgroup", thread) : NULL;
	char *const path = text ? cgroup_v1_path_in(text, "cpu") : NULL;

	sources->v1_found_ns = limits->now_ns;
	if (path) {
		struct limit_folder *const folder = hold(limits, limits->mounts->v1_cpu, path);

		release(sources->v1);
		sources->v1 = folder;
	}
	free(path);
	free(text);
}

void limits_add(struct limits *limits, struct limit_sources *sources, const char *cgroup,
		struct sample *sample)
{
	const int64_t patience_ns = sample->counts[COUNT_THROTTLED_NS] > 0 ? 0 : V1_SEARCH_NS;

	if (!sources->v2)
		sources->v2 = hold(limits, limits->mounts->v2, cgroup);
	if (limits->mounts->v1_cpu &&
	    (!sources->v1_found_ns || limits->now_ns - sources->v1_found_ns > patience_ns))
		find_v1(limits, sources, cgroup);
	list(limits, sources->v2, sample);
	list(limits, sources->v1, sample);
}
