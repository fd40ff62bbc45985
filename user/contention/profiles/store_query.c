#include "user/contention/profiles/store_query.h"

#include <math.h>
#include <stdarg.h>

static void bind_text(sqlite3_stmt *statement, int position, const char *text)
{
	sqlite3_bind_text(statement, position, text, -1, SQLITE_STATIC);
}

static void bind_all(sqlite3_stmt *statement, const char *types, va_list values)
{
	for (int at = 1; *types; types++) {
		if (*types == 't') {
			bind_text(statement, at++, va_arg(values, const char *));
		} else if (*types == 'i') {
			sqlite3_bind_int64(statement, at++, va_arg(values, int64_t));
		} else if (*types == 'r') { /* SQLite takes NAN for NULL. */
			sqlite3_bind_double(statement, at++, va_arg(values, double));
		} else {
			const struct conditions *const key =
				va_arg(values, const struct conditions *);

			bind_text(statement, at++, key->metric ? key->metric : "");
			bind_text(statement, at++, key->host_type ? key->host_type : "");
			bind_text(statement, at++, key->sharing ? key->sharing : "");
		}
	}
}

int store_query(struct store *store, struct error *error, row_reader *read, void *target,
		const char *sql, const char *types, ...)
{
	sqlite3_stmt *statement = NULL;
	int result = database_prepare(store->db, sql, &statement, error);
	va_list values;

	if (result)
		return result;
	va_start(values, types);
	bind_all(statement, types, values);
	va_end(values);
	while ((result = database_step(statement, error)) == 1)
		if (read)
			read(statement, target);
	sqlite3_finalize(statement);
	return result;
}

void read_integer(sqlite3_stmt *row, void *target)
{
	*(int64_t *)target = sqlite3_column_int64(row, 0);
}

/* A writer verifies first, or its seal would vouch for damage. */
int store_begin(struct store *store, enum database_access access, struct error *error)
{
	int err;

	if (store->depth++)
		return 0;
	store->access = access;
	err = database_run(store->db, access == DATABASE_WRITE ? "BEGIN IMMEDIATE" : "BEGIN",
			   error);
	if (!err)
		err = store_query(store, error, read_integer, &store->version,
				  "PRAGMA user_version", "");
	if (err || access == DATABASE_READ || !store->path)
		return err;
	if (store->version > STORE_VERSION)
		return fail(error, -ENOTSUP, "%s: a later release has changed it; upgrade cotenant",
			    store->path);
	err = store_verify(store, error);
	if (!err && store->version == 1)
		err = store_file_upgrade(store->db, error);
	store->version = STORE_VERSION;
	return err;
}

int store_end(struct store *store, int err, struct error *error)
{
	if (--store->depth)
		return err;
	if (!err && store->access == DATABASE_WRITE && store->path)
		err = store_seal(store, error);
	if (!err)
		err = database_run(store->db, "COMMIT", error);
	if (!sqlite3_get_autocommit(store->db))
		database_run(store->db, "ROLLBACK", error);
	return err;
}

double row_real(sqlite3_stmt *row, int column)
{
	return sqlite3_column_type(row, column) == SQLITE_NULL ? NAN
							       : sqlite3_column_double(row, column);
}

struct measurement row_measurement(sqlite3_stmt *row, int column)
{
	return (struct measurement){ row_real(row, column), row_real(row, column + 1),
				     row_real(row, column + 2) };
}

struct working_sets row_working_sets(sqlite3_stmt *row, int column)
{
	return (struct working_sets){ sqlite3_column_int64(row, column),
				      sqlite3_column_int64(row, column + 1),
				      sqlite3_column_int64(row, column + 2) };
}

struct conditions row_conditions(sqlite3_stmt *row, int column)
{
	return (struct conditions){ database_text(row, column), database_text(row, column + 1),
				    database_text(row, column + 2) };
}
