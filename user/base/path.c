#include "user/base/path.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "user/base/invoker.h"
#include "user/base/memory.h"

#define LINKS_MAX 40 /* As in the kernel. */

struct path_walk {
	struct location *at; /* An empty name stands for the folder itself. */
	int links;
	bool by_invokers_link;
};

static int refuse(int error)
{
	errno = error;
	return -1;
}

/* Keeps so many bytes of the path, and adds the rest. */
static void spell(struct location *at, size_t kept, const char *folder, const char *name)
{
	char *const path = xasprintf("%.*s%s%s", (int)kept, at->path, folder, name);

	free(at->path);
	at->path = path;
	at->name = path + kept + strlen(folder);
}

static int enter(struct location *at, const char *name, int flags)
{
	const int folder = openat(at->folder, name, O_PATH | O_DIRECTORY | O_CLOEXEC | flags);

	if (folder < 0)
		return -1;
	if (at->folder >= 0)
		close(at->folder);
	at->folder = folder;
	return 0;
}

static int check_link(struct path_walk *walk, uid_t owner)
{
	if (++walk->links > LINKS_MAX)
		return refuse(ELOOP);
	if (geteuid() != 0 || owner == 0)
		return 0;
	walk->by_invokers_link = true;
	return owner == invoker().uid ? 0 : refuse(EPLANTED);
}

/* Such as /proc/self/fd/1 for a pipe, or /proc/1/root: their text does not say where they lead. */
static bool only_kernel_follows(struct location *at, int link)
{
	struct statfs system;

	at->in_proc = !fstatfs(link, &system) && system.f_type == PROC_SUPER_MAGIC &&
		      !fstatat(at->folder, at->name, &at->status, 0) &&
		      !(S_ISREG(at->status.st_mode) && at->status.st_nlink);
	return at->in_proc;
}

static int walk_path(struct path_walk *walk, const char *path, int flags);

static int follow(struct path_walk *walk, int link)
{
	struct location *const at = walk->at;
	char target[PATH_MAX] = "";

	if (only_kernel_follows(at, link))
		return 0;
	if (readlinkat(link, "", target, sizeof(target) - 1) < 0)
		return -1;
	spell(at, at->name - at->path, "", "");
	if (walk_path(walk, target, 0))
		return -1;
	return at->status.st_mode ? 0 : refuse(ENOENT);
}

static int step(struct path_walk *walk, const char *name, int flags)
{
	struct location *const at = walk->at;
	int entry, result;

	if (*at->name && enter(at, at->name, at->in_proc ? 0 : O_NOFOLLOW))
		return -1;
	spell(at, strlen(at->path), *at->name ? "/" : "", name);
	at->status = (struct stat){ 0 };
	at->in_proc = false;
	entry = openat(at->folder, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	if (entry < 0)
		return errno == ENOENT ? 0 : -1;
	result = fstat(entry, &at->status);
	if (!result && S_ISLNK(at->status.st_mode)) {
		result = check_link(walk, at->status.st_uid);
		if (!result && !(flags & O_NOFOLLOW))
			result = follow(walk, entry);
	}
	close(entry);
	return result;
}

static int walk_path(struct path_walk *walk, const char *path, int flags)
{
	char *const names = xstrdup(path), *rest = names;
	int result = *path ? 0 : refuse(ENOENT);

	if (*path == '/') {
		spell(walk->at, 0, "/", "");
		result = enter(walk->at, "/", 0);
	}
	while (!result && rest) {
		const char *const name = strsep(&rest, "/");

		if (*name || !rest)
			result = step(walk, *name ? name : ".", rest ? 0 : flags);
	}
	free(names);
	return result;
}

static bool is_invokers(const struct location *location)
{
	const uid_t person = invoker().uid;
	struct stat folder;

	return location->status.st_uid == person ||
	       (!fstatat(location->folder, ".", &folder, 0) && folder.st_uid == person);
}

int location_find(const char *path, int flags, struct location *out)
{
	struct path_walk walk = { .at = out };
	int result;

	*out = (struct location){ .folder = AT_FDCWD, .path = xstrdup("") };
	out->name = out->path;
	result = walk_path(&walk, path, flags);
	if (!result && walk.by_invokers_link && !is_invokers(out))
		result = refuse(EPLANTED);
	if (result)
		location_release(out);
	return result;
}

void location_release(struct location *location)
{
	const int error = errno;

	if (location->folder >= 0)
		close(location->folder);
	free(location->path);
	*location = (struct location){ .folder = -1 };
	errno = error;
}

int location_open(const struct location *location, int flags, mode_t mode)
{
	return openat(location->folder, location->name,
		      flags | O_CLOEXEC | O_NOCTTY | (location->in_proc ? 0 : O_NOFOLLOW), mode);
}

bool location_is_squatted(const struct location *location)
{
	const uid_t owner = location->status.st_uid;
	struct stat folder;

	return geteuid() == 0 && owner != 0 && owner != invoker().uid &&
	       !fstatat(location->folder, ".", &folder, 0) && (folder.st_mode & S_IWOTH) &&
	       owner != folder.st_uid;
}

int path_open(const char *path, int flags, mode_t mode)
{
	struct location at;
	int fd;

	if (location_find(path, flags, &at))
		return -1;
	fd = location_open(&at, flags, mode);
	location_release(&at);
	return fd;
}

int path_remove(const char *path)
{
	struct location at;
	int result;

	if (location_find(path, O_NOFOLLOW, &at))
		return -1;
	result = unlinkat(at.folder, at.name, 0);
	location_release(&at);
	return result;
}

int path_make_folder(const char *path, struct error *error)
{
	struct location at;
	int folder;

	if (location_find(path, O_NOFOLLOW, &at))
		return -1;
	folder = mkdirat(at.folder, at.name, 0700) ? -1 : location_open(&at, O_DIRECTORY, 0);
	location_release(&at);
	if (folder < 0)
		return -1;
	invoker_give(folder, error);
	return close(folder);
}

FILE *path_scratch_file(void)
{
	const char *const folder = secure_getenv("TMPDIR");
	const int fd = folder ? path_open(folder, O_TMPFILE | O_EXCL | O_RDWR, 0600) : -1;

	return fd < 0 ? tmpfile() : fdopen(fd, "w+");
}

int path_fail(const char *path, const char *remedy, struct error *error)
{
	if (errno == EPLANTED)
		return fail(error, -EPLANTED,
			    "%s: root does not follow a symbolic link or pipe that another user "
			    "could have planted; remove it (`namei -l` shows it), or give the real "
			    "path",
			    path);
	return fail(error, last_error(), "%s: %m; %s", path, remedy);
}
