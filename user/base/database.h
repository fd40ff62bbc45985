/* SQLite files that say what they are, by application_id, and how new, by user_version. */
#pragma once

#include <sqlite3.h>
#include <stdint.h>

#include "user/base/error.h"

struct database_format {
	const char *name; /* In messages: "trace". */
	int32_t application_id;
	int32_t version;
	const char *schema; /* The SQL that fills an empty file. */
};

enum database_access {
	DATABASE_READ,
	DATABASE_WRITE, /* Makes the file, for the invoker alone, if it is missing. */
};

/* Refuses a file of another format or a newer version. A NULL path is a database in memory.
 * Close *out with sqlite3_close(). */
int database_open(const char *path, const struct database_format *format,
		  enum database_access access, sqlite3 **out, struct error *error);

/* For a file that is about to be replaced: SQLite would apply them to the new one. */
int database_remove_journals(const char *path, struct error *error);

/* Reports db's latest error with its file and a remedy, and returns it as a negative errno. */
int database_fail(sqlite3 *db, struct error *error);

/* Reports damage that the caller has found, and returns -EBADMSG. */
int database_damaged(sqlite3 *db, const char *sign, struct error *error);

int database_run(sqlite3 *db, const char *sql, struct error *error);
int database_prepare(sqlite3 *db, const char *sql, sqlite3_stmt **out, struct error *error);

/* Returns 1 for a row. Otherwise resets the statement, and returns 0 at its end or an error. */
int database_step(sqlite3_stmt *statement, struct error *error);

/* A text column of the current row, or NULL; valid until the next step. */
const char *database_text(sqlite3_stmt *statement, int column);
