#include "user/protect/reach.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "user/base/file.h"
#include "user/base/memory.h"
#include "user/host/threads.h"

/* The length of the deepest cgroup that has both; 0 for the root. */
static size_t common_length(const char *a, const char *b)
{
	size_t common = 0;

	for (size_t i = 0;; i++) {
		if ((!a[i] || a[i] == '/') && (!b[i] || b[i] == '/'))
			common = i;
		if (!a[i] || a[i] != b[i])
			return common;
	}
}

static bool is_within(const char *cgroup, const char *outer)
{
	return common_length(cgroup, outer) == strlen(outer);
}

static struct threads threads_in(const char *mount, const char *cgroup)
{
	char *const folder = xasprintf("%s%s", mount, cgroup);
	struct threads threads = { 0 };

	threads_add_cgroup(&threads, folder);
	free(folder);
	return threads;
}

/* The deepest cgroup of v1's cpu controller that has all its threads; NULL if it has none. */
static char *v1_cgroup_of(const struct cgroup_mounts *mounts, const struct tenant *tenant)
{
	const struct threads threads = threads_in(mounts->v2, tenant->cgroup);
	char *common = NULL;

	for (size_t i = 0; i < threads.count; i++) {
		char *const text = file_text("/proc/%d/cgroup", threads.all[i].id);
		char *const path = text ? cgroup_v1_path_in(text, "cpu") : NULL;

		if (path && common)
			common[common_length(common, path)] = '\0';
		else if (path)
			common = xstrdup(path);
		free(path);
		free(text);
	}
	free(threads.all);
	return common;
}

static char *cgroup_below(const struct cgroup_mounts *mounts, const char *mount,
			  const struct tenant *tenant)
{
	if (!tenant->cgroup)
		return NULL;
	return mount == mounts->v2 ? xstrdup(tenant->cgroup) : v1_cgroup_of(mounts, tenant);
}

int reach_find(const struct cgroup_mounts *mounts, const char *mount, const struct tenant *suspect,
	       const struct tenant *victim, char **out, struct error *error)
{
	char *const own = cgroup_below(mounts, mount, suspect);
	char *const victims = victim ? cgroup_below(mounts, mount, victim) : NULL;
	int err = 0;

	*out = NULL;
	if (!own || strlen(own) <= 1) {
		err = fail(error, -ENOENT, "it has no cgroup of its own in %s", mount);
	} else {
		const char *const below = victims ? own + common_length(own, victims) : "";

		if (*below)
			*strchrnul(below + 1, '/') = '\0';
		*out = xasprintf("%s%s", mount, own);
	}
	free(victims);
	free(own);
	return err;
}

/* One that has just exited is nobody's. */
static bool is_stranger(pid_t thread, const char *cgroup)
{
	char *const text = file_text("/proc/%d/cgroup", thread);
	char *const path = text ? cgroup_path_in(text) : NULL;
	const bool is_outside = path && !is_within(path, cgroup) && !strstr(path, " (deleted)");

	free(path);
	free(text);
	return is_outside;
}

int reach_check(const struct history *history, const struct tenant *suspect, const char *folder,
		struct error *error)
{
	const char *const cgroup = suspect->cgroup;
	const struct threads threads = threads_in(folder, "");
	int err = 0;

	for (size_t i = 0; !err && i < threads.count; i++)
		if (threads.all[i].id == getpid())
			err = fail(error, -EPERM, "cotenant itself runs in %s", folder);
		else if (is_stranger(threads.all[i].id, cgroup))
			err = fail(error, -EPERM, "%s holds other tenants too", folder);
	for (size_t i = 0; !err && i < history->count; i++) {
		const struct timeline *const other = history->timelines[i];

		if (strcmp(other->tenant.name, suspect->name) != 0 && other->tenant.cgroup &&
		    is_within(other->tenant.cgroup, cgroup))
			err = fail(error, -EPERM, "its cgroup also holds %s", other->tenant.name);
	}
	free(threads.all);
	return err;
}
