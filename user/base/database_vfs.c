#include "user/base/database_vfs.h"

#include <fcntl.h>
#include <pthread.h>
#include <sqlite3.h>

#include "user/base/claim.h"
#include "user/base/path.h"

static sqlite3_vfs *system_vfs, own_vfs;

/* A pipe in a journal's place would block for ever. */
static int open_descriptor(const char *path, int flags, int mode)
{
	const int fd = path_open(path, flags | O_NONBLOCK, mode);

	if (fd >= 0 && (flags & O_ACCMODE) == O_RDWR)
		claim_take(fd, CLAIM_SHARED); /* A trace's writer has a sole claim already. */
	return fd;
}

/* A journal can name any file as its super-journal, which SQLite deletes after a rollback. Only
 * transactions over several databases have one, and there are none here. */
static int open_file(sqlite3_vfs *vfs __attribute__((unused)), const char *path, sqlite3_file *file,
		     int flags, int *granted)
{
	if (!(flags & SQLITE_OPEN_SUPER_JOURNAL))
		return system_vfs->xOpen(system_vfs, path, file, flags, granted);
	file->pMethods = NULL;
	return SQLITE_CORRUPT;
}

static void install(void)
{
	system_vfs = sqlite3_vfs_find("unix");
	system_vfs->xSetSystemCall(system_vfs, "open", (sqlite3_syscall_ptr)open_descriptor);
	system_vfs->xSetSystemCall(system_vfs, "unlink", (sqlite3_syscall_ptr)path_remove);
	own_vfs = *system_vfs;
	own_vfs.zName = "cotenant";
	own_vfs.xOpen = open_file;
	sqlite3_vfs_register(&own_vfs, 0);
}

const char *database_vfs(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, install);
	return own_vfs.zName;
}
