#include "user/trace/wal.h"

#include <stddef.h>
#include <sys/stat.h>

#define CHECKPOINT_PAGES 1000 /* As SQLite has it. */
#define READERS_WAIT_MS 2000

/* The cache is small as only the last pages are ever touched again; the usual 2 MB would fill like
 * a leak. The log grows for as long as a reader stays, and the limit shrinks it afterwards. */
#define SETTINGS                                                                                   \
	"PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA cache_size = 64;"          \
	"PRAGMA journal_size_limit = 8000000"

static int count_pages(void *wal, sqlite3 *db __attribute__((unused)),
		       const char *schema __attribute__((unused)), int pages)
{
	((struct wal *)wal)->pages = pages;
	return SQLITE_OK;
}

static int checkpoint(sqlite3 *db, struct error *error)
{
	const int err =
		database_run(db, "REPLACE INTO property VALUES ('" WAL_PROPERTY "', 1)", error);

	if (err)
		return err;
	sqlite3_wal_checkpoint(db, NULL); /* What it cannot copy now stays in the log. */
	return database_run(db, "DELETE FROM property WHERE key = '" WAL_PROPERTY "'", error);
}

int wal_enter(sqlite3 *db, struct wal *wal, struct error *error)
{
	const int err = database_run(db, SETTINGS, error);

	if (err)
		return err;
	wal->db = db;
	sqlite3_wal_hook(db, count_pages, wal); /* In the place of automatic checkpoints. */
	return checkpoint(db, error);
}

int wal_tend(struct wal *wal, struct error *error)
{
	return wal->pages < CHECKPOINT_PAGES ? 0 : checkpoint(wal->db, error);
}

/* SQLite refuses this at once, without its busy handler, while a reader has the file open. */
int wal_leave(struct wal *wal, struct error *error)
{
	const int pause_ms = 20;

	for (int waited_ms = 0; waited_ms < READERS_WAIT_MS; waited_ms += pause_ms) {
		const int code =
			sqlite3_exec(wal->db, "PRAGMA journal_mode = DELETE", NULL, NULL, NULL);

		if (code != SQLITE_BUSY)
			return code ? database_fail(wal->db, error) : 0;
		sqlite3_sleep(pause_ms);
	}
	note_warning(error, "%s is whole, but still being read; keep its -wal file beside it",
		     sqlite3_db_filename(wal->db, "main"));
	return 0;
}

int wal_require(sqlite3 *db, struct error *error)
{
	const char *const path = sqlite3_db_filename(db, "main");
	struct stat log;

	/* Opening the file has made an empty log if one was due and missing. */
	if (stat(sqlite3_filename_wal(path), &log) || log.st_size)
		return 0;
	return fail(
		error, -ENODATA,
		"%s: incomplete, as it was copied or moved without the -wal file that holds its "
		"latest intervals; put that beside it, or copy the original with "
		"`sqlite3 TRACE '.backup COPY'`",
		path);
}
