/* Where the profile store lives, and its schema. */
#pragma once

#include <stdbool.h>

#include "user/base/database.h"
#include "user/base/error.h"

#define STORE_VERSION 2

/* The columns of the conditions. They are part of each key, and so hold '' where unknown. */
#define KEY "metric, host_type, sharing"
#define KEY_SHOWN                                                                                  \
	"nullif(metric, '') AS metric, nullif(host_type, '') AS host_type, "                       \
	"nullif(sharing, '') AS sharing"

/* Resolves a path as store_open() takes it, and makes the default's folders for a writer. The
 * caller frees *out. */
int store_file_path(const char *given, enum database_access access, char **out,
		    struct error *error);

/* Whether a reader that names no store would find one.  */
bool store_default_exists(void);

/* A NULL path, for writing, is a store in memory. */
int store_file_open(const char *path, enum database_access access, sqlite3 **out,
		    struct error *error);

/* An empty store in memory, with the schema of that version. */
int store_file_model(int64_t version, sqlite3 **out, struct error *error);

/* From version 1, within a transaction that then seals it. */
int store_file_upgrade(sqlite3 *db, struct error *error);
