#include "user/monitor/cgroups.h"

#include <dirent.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "user/base/clock.h"
#include "user/base/compare.h"
#include "user/base/memory.h"

struct registry {
	char *mount;
	void *by_id;
	struct cgroup **removed;
	size_t removed_count;
	uint64_t scans;
	bool scanned; /* In this interval. */
};

static int compare_ids(const void *a, const void *b)
{
	const uint64_t left = *(const uint64_t *)a, right = *(const uint64_t *)b;

	return COMPARE(left, right);
}

static struct cgroup *find(const struct registry *registry, uint64_t id)
{
	struct cgroup *const *const node = tfind(&id, &registry->by_id, compare_ids);

	return node ? *node : NULL;
}

static void close_gauges(struct cgroup *cgroup)
{
	gauge_close(&cgroup->throttled);
	gauge_close(&cgroup->io_pressure);
	gauge_close(&cgroup->memory_pressure);
}

/* What a cgroup added up before the monitor started belongs to no interval. */
static void skip_history(const struct registry *registry, struct cgroup *cgroup)
{
	gauge_take(&cgroup->throttled, COUNT_THROTTLED_NS, registry->mount, cgroup->path);
	gauge_take(&cgroup->io_pressure, COUNT_IO_PRESSURE_NS, registry->mount, cgroup->path);
	gauge_take(&cgroup->memory_pressure, COUNT_MEMORY_PRESSURE_NS, registry->mount,
		   cgroup->path);
	close_gauges(cgroup);
}

static struct cgroup *add(struct registry *registry, uint64_t id, struct cgroup *parent,
			  const char *name)
{
	struct cgroup *cgroup = find(registry, id);

	if (!cgroup) {
		cgroup = xcalloc(1, sizeof(*cgroup));
		cgroup->id = id;
		cgroup->path =
			xasprintf("%s/%s", parent && parent->parent ? parent->path : "", name);
		cgroup->parent = parent;
		if (parent)
			parent->children++;
		xtsearch(cgroup, &registry->by_id, compare_ids);
	}
	cgroup->scan = registry->scans;
	return cgroup;
}

static void mark_removed(struct registry *registry, struct cgroup *cgroup)
{
	if (!cgroup || cgroup->removed_ns)
		return;
	cgroup->removed_ns = monotonic_ns();
	close_gauges(cgroup);
	*APPEND(registry->removed, registry->removed_count) = cgroup;
}

static void free_cgroup(void *node)
{
	struct cgroup *const cgroup = node;

	close_gauges(cgroup);
	account_free(cgroup->account);
	free(cgroup->path);
	free(cgroup);
}

struct registry *registry_new(const char *mount)
{
	struct registry *const registry = xcalloc(1, sizeof(*registry));

	registry->mount = xstrdup(mount);
	return registry;
}

void registry_free(struct registry *registry)
{
	if (!registry)
		return;
	tdestroy(registry->by_id, free_cgroup);
	free(registry->removed);
	free(registry->mount);
	free(registry);
}

/* A cgroup's id is the inode number of its folder. */
static void scan_below(struct registry *registry, struct cgroup *parent)
{
	char *const path = xasprintf("%s%s", registry->mount, parent->path);
	DIR *const folder = opendir(path);

	free(path);
	if (registry->scans == 1)
		skip_history(registry, parent);
	if (!folder)
		return;
	for (const struct dirent *entry; (entry = readdir(folder));)
		if (entry->d_type == DT_DIR && strcmp(entry->d_name, ".") &&
		    strcmp(entry->d_name, ".."))
			scan_below(registry, add(registry, entry->d_ino, parent, entry->d_name));
	closedir(folder);
}

static void remove_if_unseen(const void *node, VISIT visit, void *context)
{
	struct cgroup *const cgroup = *(struct cgroup *const *)node;
	struct registry *const registry = context;

	if ((visit == postorder || visit == leaf) && cgroup->scan != registry->scans)
		mark_removed(registry, cgroup);
}

void registry_scan(struct registry *registry)
{
	struct stat root;

	registry->scans++;
	registry->scanned = true;
	if (stat(registry->mount, &root) == 0)
		scan_below(registry, add(registry, root.st_ino, NULL, ""));
	twalk_r(registry->by_id, remove_if_unseen, registry);
}

void registry_note(struct registry *registry, const struct cgroup_message *message)
{
	struct cgroup *const parent = find(registry, message->parent_id);

	if (message->kind == MESSAGE_CGROUP_REMOVED)
		mark_removed(registry, find(registry, message->id));
	else if (parent)
		add(registry, message->id, parent, message->name);
}

/* A full ring may have dropped the news of a cgroup; one scan an interval makes up for that. */
struct cgroup *registry_find(struct registry *registry, uint64_t id)
{
	struct cgroup *const cgroup = find(registry, id);

	if (cgroup || registry->scanned)
		return cgroup;
	registry_scan(registry);
	return find(registry, id);
}

struct cgroup *registry_find_path(struct registry *registry, const char *path)
{
	const size_t mount_length = strlen(registry->mount);
	const size_t skipped = strncmp(path, registry->mount, mount_length) ? 0 : mount_length;
	char *const folder = xasprintf("%s/%s", registry->mount, path + skipped);
	struct stat status;
	struct cgroup *const cgroup = stat(folder, &status) ? NULL : find(registry, status.st_ino);

	free(folder);
	return cgroup;
}

const char *registry_mount(const struct registry *registry)
{
	return registry->mount;
}

void registry_sweep(struct registry *registry)
{
	const int64_t horizon_ns = monotonic_ns() - LINGER_NS;
	size_t kept = 0;

	for (size_t i = 0; i < registry->removed_count; i++) {
		struct cgroup *const cgroup = registry->removed[i];

		if (cgroup->removed_ns > horizon_ns || cgroup->children || cgroup->in_use) {
			registry->removed[kept++] = cgroup;
			continue;
		}
		if (cgroup->parent)
			cgroup->parent->children--;
		tdelete(cgroup, &registry->by_id, compare_ids);
		free_cgroup(cgroup);
	}
	registry->removed_count = kept;
	registry->scanned = false;
}
