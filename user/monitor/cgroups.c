#include "user/monitor/cgroups.h"

#include <dirent.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "user/base/clock.h"
#include "user/base/compare.h"
#include "user/base/memory.h"
#include "user/host/identity.h"

struct cgroups {
	const struct cgroup_mounts *mounts;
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

static struct cgroup *find(const struct cgroups *cgroups, uint64_t id)
{
	struct cgroup *const *const node = tfind(&id, &cgroups->by_id, compare_ids);

	return node ? *node : NULL;
}

static void close_statistics(struct cgroup *cgroup)
{
	for (enum count kind = 0; kind < COUNT_EVENT; kind++)
		cgroup_statistic_close(&cgroup->statistics[kind]);
	cgroup_statistic_close(&cgroup->cpu_pressure);
}

/* What a cgroup added up before the monitor started belongs to no interval. */
static void skip_history(const struct cgroups *cgroups, struct cgroup *cgroup)
{
	for (enum count kind = 0; kind < COUNT_EVENT; kind++)
		if (count_specs[kind].cgroup.file && !count_is_level(kind))
			cgroup_statistic_read(&cgroup->statistics[kind], &count_specs[kind],
					      cgroups->mounts, cgroup->path);
	cgroup_statistic_read(&cgroup->cpu_pressure, &cpu_pressure_spec, cgroups->mounts,
			      cgroup->path);
	close_statistics(cgroup);
}

static void mark_removed(struct cgroups *cgroups, struct cgroup *cgroup)
{
	if (!cgroup || cgroup->removed_ns)
		return;
	cgroup->removed_ns = monotonic_ns();
	close_statistics(cgroup);
	*APPEND(cgroups->removed, cgroups->removed_count) = cgroup;
}

/* Siblings that are one tenant get a parent with no folder. It counts as removed from the start, so
 * it lasts as long as they do. Its id is the FNV-1a hash of its path, above the kernel's ids. */
static struct cgroup *parent_for(struct cgroups *cgroups, const char *path, struct cgroup *above)
{
	const size_t length = strchr(path, ':') ? tenant_path_length(path) : strlen(path);
	uint64_t id = UINT64_C(0xcbf29ce484222325);
	struct cgroup *parent;

	if (!path[length] || strchr(path + length, '/'))
		return above;
	for (size_t i = 0; i < length; i++)
		id = (id ^ (unsigned char)path[i]) * UINT64_C(0x100000001b3);
	id |= UINT64_C(1) << 63;
	parent = find(cgroups, id);
	if (parent)
		return parent;
	parent = xcalloc(1, sizeof(*parent));
	parent->id = id;
	parent->path = xasprintf("%.*s", (int)length, path);
	parent->parent = above;
	parent->of_siblings = true;
	above->children++;
	xtsearch(parent, &cgroups->by_id, compare_ids);
	mark_removed(cgroups, parent);
	return parent;
}

static struct cgroup *add(struct cgroups *cgroups, uint64_t id, struct cgroup *parent,
			  const char *name)
{
	struct cgroup *cgroup = find(cgroups, id);

	if (!cgroup) {
		cgroup = xcalloc(1, sizeof(*cgroup));
		cgroup->id = id;
		cgroup->path =
			xasprintf("%s/%s", parent && parent->parent ? parent->path : "", name);
		if (parent) {
			cgroup->parent = parent_for(cgroups, cgroup->path, parent);
			cgroup->parent->children++;
		}
		if (cgroup->parent != parent) {
			LIST_INSERT_HEAD(&cgroup->parent->members, cgroup, membership);
			cgroup->member_of = cgroup->parent;
		}
		xtsearch(cgroup, &cgroups->by_id, compare_ids);
	}
	cgroup->scan = cgroups->scans;
	return cgroup;
}

static void free_cgroup(void *node)
{
	struct cgroup *const cgroup = node;

	close_statistics(cgroup);
	limit_sources_release(&cgroup->limit_sources);
	accumulator_free(cgroup->accumulator);
	free(cgroup->path);
	free(cgroup);
}

struct cgroups *cgroups_new(const struct cgroup_mounts *mounts)
{
	struct cgroups *const cgroups = xcalloc(1, sizeof(*cgroups));

	cgroups->mounts = mounts;
	return cgroups;
}

void cgroups_free(struct cgroups *cgroups)
{
	if (!cgroups)
		return;
	tdestroy(cgroups->by_id, free_cgroup);
	free(cgroups->removed);
	free(cgroups);
}

/* A cgroup's id is the inode number of its folder. */
static void scan_below(struct cgroups *cgroups, struct cgroup *parent)
{
	char *const path = xasprintf("%s%s", cgroups->mounts->v2, parent->path);
	DIR *const folder = opendir(path);

	free(path);
	if (cgroups->scans == 1)
		skip_history(cgroups, parent);
	if (!folder)
		return;
	for (const struct dirent *entry; (entry = readdir(folder));)
		if (entry->d_type == DT_DIR && strcmp(entry->d_name, ".") &&
		    strcmp(entry->d_name, ".."))
			scan_below(cgroups, add(cgroups, entry->d_ino, parent, entry->d_name));
	closedir(folder);
}

static void remove_if_unseen(const void *node, VISIT visit, void *context)
{
	struct cgroup *const cgroup = *(struct cgroup *const *)node;
	struct cgroups *const cgroups = context;

	if ((visit == postorder || visit == leaf) && cgroup->scan != cgroups->scans)
		mark_removed(cgroups, cgroup);
}

void cgroups_scan(struct cgroups *cgroups)
{
	struct stat root;

	cgroups->scans++;
	cgroups->scanned = true;
	if (stat(cgroups->mounts->v2, &root) == 0)
		scan_below(cgroups, add(cgroups, root.st_ino, NULL, ""));
	twalk_r(cgroups->by_id, remove_if_unseen, cgroups);
}

void cgroups_note(struct cgroups *cgroups, const struct cgroup_message *message)
{
	struct cgroup *const parent = find(cgroups, message->parent_id);

	if (message->kind == MESSAGE_CGROUP_REMOVED)
		mark_removed(cgroups, find(cgroups, message->id));
	else if (parent)
		add(cgroups, message->id, parent, message->name);
}

/* A full ring may have dropped the news of a cgroup; one scan an interval makes up for that. */
struct cgroup *cgroups_find(struct cgroups *cgroups, uint64_t id)
{
	struct cgroup *const cgroup = find(cgroups, id);

	if (cgroup || cgroups->scanned)
		return cgroup;
	cgroups_scan(cgroups);
	return find(cgroups, id);
}

struct cgroup *cgroups_find_path(struct cgroups *cgroups, const char *path)
{
	const size_t mount_length = strlen(cgroups->mounts->v2);
	const size_t skipped = strncmp(path, cgroups->mounts->v2, mount_length) ? 0 : mount_length;
	char *const folder = xasprintf("%s/%s", cgroups->mounts->v2, path + skipped);
	struct stat status;
	struct cgroup *const cgroup = stat(folder, &status) ? NULL : find(cgroups, status.st_ino);

	free(folder);
	return cgroup;
}

struct leaves {
	struct cgroup **items;
	size_t count;
};

static void add_if_leaf(const void *node, VISIT visit, void *context)
{
	struct cgroup *const cgroup = *(struct cgroup *const *)node;
	struct leaves *const leaves = context;

	if ((visit == postorder || visit == leaf) && !cgroup->children)
		*APPEND(leaves->items, leaves->count) = cgroup;
}

struct cgroup **cgroups_leaves(const struct cgroups *cgroups, size_t *count)
{
	struct leaves leaves = { 0 };

	twalk_r(cgroups->by_id, add_if_leaf, &leaves);
	*count = leaves.count;
	return leaves.items;
}

void cgroups_sweep(struct cgroups *cgroups)
{
	const int64_t horizon_ns = monotonic_ns() - LINGER_NS;
	size_t kept = 0;

	for (size_t i = 0; i < cgroups->removed_count; i++) {
		struct cgroup *const cgroup = cgroups->removed[i];

		if (cgroup->removed_ns > horizon_ns || cgroup->children || cgroup->in_use) {
			cgroups->removed[kept++] = cgroup;
			continue;
		}
		if (cgroup->parent)
			cgroup->parent->children--;
		if (cgroup->member_of)
			LIST_REMOVE(cgroup, membership);
		tdelete(cgroup, &cgroups->by_id, compare_ids);
		free_cgroup(cgroup);
	}
	cgroups->removed_count = kept;
	cgroups->scanned = false;
}
