/* The write-ahead log of a trace that is being written: with it, readers never block the writer,
 * and a commit waits for no disk.
 *
 * The latest intervals are only in the log, so the file must say that it is incomplete without it.
 * Each checkpoint therefore copies a property into the file, which the log then deletes at once.
 * Whoever sees that property has the file alone. A copy that SQLite makes of both lacks it. */
#pragma once

#include "user/base/database.h"
#include "user/base/error.h"

#define WAL_PROPERTY "needs_wal"

struct wal {
	sqlite3 *db; /* NULL until wal_enter() has started the log. */
	int pages;
};

int wal_enter(sqlite3 *db, struct wal *wal, struct error *error);

/* Call it between transactions. It keeps the log short. */
int wal_tend(struct wal *wal, struct error *error);

/* Leaves one self-contained file. */
int wal_leave(struct wal *wal, struct error *error);

/* For a reader that sees WAL_PROPERTY: fails, unless it only came during a checkpoint. */
int wal_require(sqlite3 *db, struct error *error);
