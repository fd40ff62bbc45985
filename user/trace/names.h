/* What samples repeat is stored once, as a numbered list of names, until no sample uses it. A list
 * is a device's name, or a sample's process followed by the cgroup, file and value of each limit.
 * Private to the writer and the reader. */
#pragma once

#include "user/base/database.h"
#include "user/trace/interval.h"

/* names is a JSON array. until is an interval past which no sample uses it. */
#define NAMES_TABLE                                                                                \
	"CREATE TABLE IF NOT EXISTS name_list (id INTEGER PRIMARY KEY,"                            \
	" names TEXT NOT NULL UNIQUE, until INTEGER NOT NULL, checksum INTEGER);"                  \
	"CREATE INDEX IF NOT EXISTS name_list_until ON name_list (until);"

struct name_list {
	int64_t id;
	char *name; /* May be NULL. */
	struct limit *limits;
	size_t limit_count;
};

struct names_writer {
	sqlite3_stmt *find, *keep, *seal;
};

/* The caller finalizes the statements. */
int names_prepare(sqlite3 *db, struct names_writer *writer, struct error *error);

/* Sets list->id, for use in this interval. */
int names_store(const struct names_writer *writer, int64_t interval_id, struct name_list *list,
		struct error *error);

struct names {
	struct name_list *lists; /* By rising id. */
	size_t count;
};

/* Leaves out damaged lists, so that only their intervals fail. Release it even after an error. */
int names_read(sqlite3 *db, struct names *names, struct error *error);
const struct name_list *names_find(const struct names *names, int64_t id); /* Or NULL. */
void names_release(struct names *names);
