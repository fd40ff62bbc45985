#include "user/base/database.h"

#include <fcntl.h>
#include <pthread.h>
#include <sqlite3.h>
#include <stdbool.h>
#include <stdlib.h>
#include <unistd.h>

#include "user/base/claim.h"
#include "user/base/invoker.h"
#include "user/base/memory.h"
#include "user/base/path.h"

/* Long, since giving up can lose what took minutes to measure. */
#define BUSY_TIMEOUT_MS 60000
#define CHECK_PATH "check the path and its rights"

/* SQLite opens and removes journals by their paths, long after the database. The own VFS keeps it
 * to the rule of user/base/path.h. */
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

static void install_vfs(void)
{
	system_vfs = sqlite3_vfs_find("unix");
	system_vfs->xSetSystemCall(system_vfs, "open", (sqlite3_syscall_ptr)open_descriptor);
	system_vfs->xSetSystemCall(system_vfs, "unlink", (sqlite3_syscall_ptr)path_remove);
	own_vfs = *system_vfs;
	own_vfs.zName = "cotenant";
	own_vfs.xOpen = open_file;
	sqlite3_vfs_register(&own_vfs, 0);
}

static const char *database_vfs(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, install_vfs);
	return own_vfs.zName;
}

static const char *const journal_suffixes[] = { "-journal", "-wal", "-shm" };

int database_damaged(sqlite3 *db, const char *sign, struct error *error)
{
	return fail(error, -EBADMSG, "%s: the file is damaged (%s); use another copy",
		    sqlite3_db_filename(db, "main"), sign);
}

int database_fail(sqlite3 *db, struct error *error)
{
	const char *const path = sqlite3_db_filename(db, "main"), *const cause = sqlite3_errmsg(db);

	switch (sqlite3_errcode(db)) {
	case SQLITE_FULL:
	case SQLITE_IOERR:
		return fail(error, -EIO, "%s: %s; check the disk and its free space", path, cause);
	case SQLITE_BUSY:
		return fail(error, -EBUSY, "%s: %s; wait for the program that is writing it", path,
			    cause);
	case SQLITE_READONLY:
	case SQLITE_CANTOPEN:
		return fail(error, -EACCES, "%s: %s; check the rights on it and its folder", path,
			    cause);
	default:
		return database_damaged(db, cause, error);
	}
}

int database_run(sqlite3 *db, const char *sql, struct error *error)
{
	return sqlite3_exec(db, sql, NULL, NULL, NULL) ? database_fail(db, error) : 0;
}

int database_prepare(sqlite3 *db, const char *sql, sqlite3_stmt **out, struct error *error)
{
	return sqlite3_prepare_v2(db, sql, -1, out, NULL) ? database_fail(db, error) : 0;
}

int database_step(sqlite3_stmt *statement, struct error *error)
{
	if (sqlite3_step(statement) == SQLITE_ROW)
		return 1;
	return sqlite3_reset(statement) ? database_fail(sqlite3_db_handle(statement), error) : 0;
}

const char *database_text(sqlite3_stmt *statement, int column)
{
	return (const char *)sqlite3_column_text(statement, column);
}

/* Returns 1 if the file is empty, and 0 if it has the format. */
static int check_format(sqlite3 *db, const char *path, const struct database_format *format,
			struct error *error)
{
	const char *const sql = "SELECT application_id, user_version, (SELECT count(*) FROM "
				"sqlite_schema) FROM pragma_application_id, pragma_user_version";
	sqlite3_stmt *header = NULL;
	int result = 0;

	if (sqlite3_prepare_v2(db, sql, -1, &header, NULL) || sqlite3_step(header) != SQLITE_ROW)
		result = sqlite3_errcode(db) == SQLITE_NOTADB ? -EMEDIUMTYPE
							      : database_fail(db, error);
	else if (sqlite3_column_int(header, 0) != format->application_id)
		result = sqlite3_column_int(header, 2) ? -EMEDIUMTYPE : 1;
	else if (sqlite3_column_int(header, 1) > format->version)
		result = fail(error, -ENOTSUP,
			      "%s: this %s has format version %d, and this program reads up to %d; "
			      "upgrade cotenant",
			      path, format->name, sqlite3_column_int(header, 1), format->version);
	sqlite3_finalize(header);
	return result;
}

/* Checks and fills in one transaction, as two commands may find the same empty file. */
static int check_or_create(sqlite3 *db, const char *path, const struct database_format *format,
			   struct error *error)
{
	int result = check_format(db, path, format, error);
	char *sql;

	if (result != 1)
		return result;
	result = database_run(db, "BEGIN IMMEDIATE", error);
	if (!result)
		result = check_format(db, path, format, error);
	if (result == 1) {
		sql = xasprintf("PRAGMA application_id = %d; PRAGMA user_version = %d; %s",
				format->application_id, format->version, format->schema);
		result = database_run(db, sql, error);
		free(sql);
	}
	return result ? result : database_run(db, "COMMIT", error);
}

/* SQLite gives its journals the owner of the main file, so only that has to be handed over. */
static int touch(const struct location *at, bool writing, struct error *error)
{
	const int fd = writing ? location_open(at, O_WRONLY | O_CREAT | O_EXCL, 0600) : -1;

	if (fd >= 0) {
		invoker_give(fd, error);
		return close(fd);
	}
	if (writing && errno != EEXIST)
		return -1;
	return faccessat(at->folder, at->name, writing ? W_OK : R_OK, AT_EACCESS);
}

/* For the message: SQLite would fail on these too, but later and without naming them. */
static int check_journals(const char *path, struct error *error)
{
	int err = 0;

	for (size_t i = 0; !err && i < COUNT_OF(journal_suffixes); i++) {
		char *const journal = xasprintf("%s%s", path, journal_suffixes[i]);
		struct location at;

		if (location_find(journal, O_NOFOLLOW, &at) && errno == EPLANTED)
			err = path_fail(journal, CHECK_PATH, error);
		else if (at.status.st_mode && !S_ISREG(at.status.st_mode))
			err = fail(error, -EINVAL,
				   "%s: not a plain file, as a journal must be; remove it",
				   journal);
		location_release(&at);
		free(journal);
	}
	return err;
}

/* Sets *name to a path without links. A reader may come by any link, as it changes nothing. */
static int find_file(const char *path, bool writing, char **name, struct error *error)
{
	char *const real = writing ? NULL : realpath(path, NULL);
	struct location at;
	int err =
		location_find(real ? real : path, 0, &at) ? path_fail(path, CHECK_PATH, error) : 0;

	free(real);
	if (err)
		return err;
	err = at.status.st_mode && !S_ISREG(at.status.st_mode) ? -EMEDIUMTYPE
							       : check_journals(at.path, error);
	if (!err && touch(&at, writing, error))
		err = path_fail(path, CHECK_PATH, error);
	/* "./" keeps a name such as "file:x" or ":memory:" a plain file name. */
	*name = xasprintf("%s%s", at.path[0] == '/' ? "" : "./", at.path);
	location_release(&at);
	return err;
}

int database_remove_journals(const char *path, struct error *error)
{
	int err = check_journals(path, error);

	for (size_t i = 0; !err && i < COUNT_OF(journal_suffixes); i++) {
		char *const journal = xasprintf("%s%s", path, journal_suffixes[i]);

		if (path_remove(journal) && errno != ENOENT)
			err = path_fail(journal, "choose another name", error);
		free(journal);
	}
	return err;
}

int database_open(const char *path, const struct database_format *format,
		  enum database_access access, sqlite3 **out, struct error *error)
{
	const bool writing = access == DATABASE_WRITE;
	const int flags = (writing ? SQLITE_OPEN_READWRITE : SQLITE_OPEN_READONLY) |
			  SQLITE_OPEN_NOMUTEX | SQLITE_OPEN_NOFOLLOW;
	sqlite3 *db = NULL;
	char *name = NULL;
	int err = path ? find_file(path, writing, &name, error) : 0;

	if (!err && sqlite3_open_v2(path ? name : ":memory:", &db, flags, database_vfs()))
		err = fail(error, -EACCES, "%s: %s; " CHECK_PATH, path, sqlite3_errmsg(db));
	if (!err) {
		sqlite3_busy_timeout(db, BUSY_TIMEOUT_MS);
		err = writing ? check_or_create(db, path, format, error)
			      : check_format(db, path, format, error);
	}
	free(name);
	if (err == 1 || err == -EMEDIUMTYPE)
		err = fail(error, -EMEDIUMTYPE, "%s: not a cotenant %s; check the path", path,
			   format->name);
	if (err)
		sqlite3_close(db);
	else
		*out = db;
	return err;
}
