#include "user/trace/trace.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "user/base/claim.h"
#include "user/base/clock.h"
#include "user/base/invoker.h"
#include "user/base/memory.h"
#include "user/base/output.h"
#include "user/base/text.h"
#include "user/trace/encoder.h"
#include "user/trace/retention.h"
#include "user/trace/schema.h"
#include "user/trace/wal.h"

struct stored_tenant {
	uint32_t id, revision;
};

struct trace_writer {
	sqlite3 *db;
	struct wal wal;
	int claim;
	/* Until the first interval: a new file, or the one that waits while db is in memory. */
	char *made, *replaced;
	struct retention *retention; /* NULL unless the trace rolls. */
	sqlite3_stmt *add_tenant;
	struct encoder encoder;
	struct stored_tenant *recent; /* The last interval's: those need not be stored again. */
	size_t recent_count;
};

/* Takes the sole claim on the file, which is made if it is missing. Returns 1 if it was there. */
static int claim_file(struct trace_writer *writer, const char *path, int flags, struct error *error)
{
	const int made = path_open(path, O_RDWR | O_CREAT | O_EXCL | O_NOFOLLOW, 0600);
	struct stat status;

	if (made >= 0)
		invoker_give(made, error);
	writer->claim = made < 0 && errno == EEXIST
				? path_open(path, O_RDWR | O_NONBLOCK | flags, 0)
				: made;
	if (writer->claim < 0 && errno != ELOOP && errno != EISDIR)
		return path_fail(path, "check the path and its rights", error);
	if (fstat(writer->claim, &status) || !S_ISREG(status.st_mode))
		return fail(error, -EINVAL, "%s: not a plain file; choose another name", path);
	return claim_take(writer->claim, CLAIM_SOLE) ? made < 0 : claim_fail(path, error);
}

static int prepare(struct trace_writer *writer, struct error *error)
{
	int err =
		writer->replaced || writer->wal.db ? 0 : wal_enter(writer->db, &writer->wal, error);

	if (!err)
		err = database_prepare(writer->db, "REPLACE INTO tenant VALUES (?, ?, ?, ?, ?, ?)",
				       &writer->add_tenant, error);
	return err ? err : encoder_prepare(writer->db, &writer->encoder, error);
}

static int run_script(sqlite3 *db, sqlite3_str *script, struct error *error)
{
	char *const sql = sqlite3_str_finish(script);
	const int err = database_run(db, sql, error);

	sqlite3_free(sql);
	return err;
}

static int set_host(struct trace_writer *writer, const struct trace_header *header,
		    struct error *error)
{
	sqlite3_str *const script = sqlite3_str_new(writer->db);

	sqlite3_str_appendall(script, "BEGIN; DELETE FROM cpu; DELETE FROM host;"
				      "DELETE FROM property WHERE key = 'host_name';");
	for (int i = 0; i < (int)header->cpu_count; i++) {
		const struct cpu_place *const cpu = &header->cpus[i];

		sqlite3_str_appendf(script,
				    "INSERT INTO cpu VALUES (%d, %d, nullif(%d, -1),"
				    " nullif(%d, -1), nullif(%d, -1));",
				    i, cpu->place, cpu->cache, cpu->core, cpu->node);
	}
	if (header->host_name)
		sqlite3_str_appendf(script, "INSERT INTO property VALUES ('host_name', %Q);",
				    header->host_name);
	sqlite3_str_appendf(script, "INSERT INTO host VALUES (%lld); COMMIT",
			    (long long)host_checksum(header));
	return run_script(writer->db, script, error);
}

static int add_header(struct trace_writer *writer, const struct trace_header *header,
		      struct error *error)
{
	sqlite3_str *const script = sqlite3_str_new(writer->db);
	int err;

	sqlite3_str_appendall(script, "BEGIN; DELETE FROM event; DELETE FROM host;"
				      "DELETE FROM property;");
	for (int i = 0; i < (int)header->event_count; i++)
		sqlite3_str_appendf(script, "INSERT INTO event VALUES (%d, %Q);", i,
				    header->event_names[i]);
	sqlite3_str_appendall(script, "COMMIT");
	err = run_script(writer->db, script, error);
	if (!err && header->metric != METRIC_NONE)
		err = trace_set(writer, "metric", metric_name(header->metric), error);
	if (!err && header->metric == METRIC_CPI && *header->modes)
		err = trace_set(writer, "modes", header->modes, error);
	if (!err && header->host_type)
		err = trace_set(writer, "host_type", header->host_type, error);
	return err;
}

static struct trace_writer *writer_new(const struct trace_header *header)
{
	struct trace_writer *const writer = xcalloc(1, sizeof(*writer));

	writer->encoder.event_count = header->event_count;
	return writer;
}

int trace_create(const char *path, const struct trace_header *header, bool replace,
		 struct trace_writer **out, struct error *error)
{
	struct trace_writer *const writer = writer_new(header);
	int err = claim_file(writer, path, O_NOFOLLOW, error);

	if (!err)
		writer->made = xstrdup(path);
	if (err == 1 && !replace)
		err = fail(error, -EEXIST, "%s: the file exists; choose another name, or add %s",
			   path, setting_name(error, SETTING_FORCE));
	if (err == 1)
		writer->replaced = xstrdup(path);
	if (err >= 0)
		err = schema_open(writer->made, DATABASE_WRITE, &writer->db, error);
	if (!err)
		err = prepare(writer, error);
	if (!err)
		err = add_header(writer, header, error);
	if (!err)
		err = set_host(writer, header, error);
	if (err)
		trace_finish(writer, error);
	else
		*out = writer;
	return err;
}

int trace_continue(const char *path, const struct trace_header *header, int64_t keep_ns,
		   struct trace_writer **out, struct error *error)
{
	struct trace_writer *const writer = writer_new(header);
	char keep_text[NUMBER_TEXT_SIZE];
	int err = claim_file(writer, path, 0, error);

	if (err >= 0)
		err = schema_open(path, DATABASE_WRITE, &writer->db, error);
	if (!err)
		err = retention_check(writer->db, path, header, &keep_ns, error);
	/* With the log, as only a writer could roll back the journal of an upgrade that was killed.
	 */
	if (err >= 0)
		err = wal_enter(writer->db, &writer->wal, error) ?: schema_upgrade(writer->db, error) ?: err;
	if (err == 1)
		err = add_header(writer, header, error);
	if (!err)
		err = set_host(writer, header, error);
	if (!err)
		err = trace_set(writer, KEEP_PROPERTY, number_text(seconds_of(keep_ns), keep_text),
				error);
	if (!err)
		err = prepare(writer, error);
	if (!err)
		err = retention_open(writer->db, keep_ns, &writer->retention, error);
	if (err)
		trace_finish(writer, error);
	else
		*out = writer;
	return err;
}

int trace_set(struct trace_writer *writer, const char *key, const char *value, struct error *error)
{
	char *const sql = sqlite3_mprintf("REPLACE INTO property VALUES (%Q, %Q)", key, value);
	const int err = database_run(writer->db, sql, error);

	sqlite3_free(sql);
	return err;
}

static int add_tenant(sqlite3_stmt *insert, const struct tenant *tenant, struct error *error)
{
	sqlite3_bind_int64(insert, 1, tenant->id);
	sqlite3_bind_text(insert, 2, tenant->name, -1, SQLITE_STATIC);
	sqlite3_bind_text(insert, 3, tenant->kind, -1, SQLITE_STATIC);
	sqlite3_bind_text(insert, 4, tenant->cgroup, -1, SQLITE_STATIC);
	sqlite3_bind_text(insert, 5, tenant->uuid, -1, SQLITE_STATIC);
	sqlite3_bind_text(insert, 6, tenant->namespace, -1, SQLITE_STATIC);
	return database_step(insert, error);
}

static int add_tenants(struct trace_writer *writer, const struct interval *interval,
		       struct error *error)
{
	struct stored_tenant *const stored = xcalloc(interval->sample_count, sizeof(*stored));
	const struct stored_tenant *const recent = writer->recent;
	size_t old = 0;
	int err = 0;

	for (size_t i = 0; !err && i < interval->sample_count; i++) {
		const struct tenant *const tenant = interval->samples[i].tenant;

		stored[i] = (struct stored_tenant){ tenant->id, tenant->revision };
		while (old < writer->recent_count && recent[old].id < tenant->id)
			old++;
		if (old == writer->recent_count || recent[old].id != tenant->id ||
		    recent[old].revision != tenant->revision)
			err = add_tenant(writer->add_tenant, tenant, error);
	}
	free(writer->recent);
	writer->recent = stored;
	writer->recent_count = interval->sample_count;
	return err;
}

static int add_interval(struct trace_writer *writer, const struct interval *interval,
			struct error *error)
{
	int64_t id;
	int err = encoder_begin(&writer->encoder, interval, &id, error);

	if (!err && writer->retention)
		err = retention_advance(writer->retention, id, interval, &interval, error);
	if (!err)
		err = add_tenants(writer, interval, error);
	return err ? err : encoder_finish(&writer->encoder, id, interval, error);
}

static int close_database(struct trace_writer *writer, struct error *error)
{
	sqlite3_stmt *statement;
	int err = 0;

	retention_close(writer->retention);
	while (writer->db && (statement = sqlite3_next_stmt(writer->db, NULL)))
		sqlite3_finalize(statement);
	if (writer->wal.db)
		err = wal_leave(&writer->wal, error);
	sqlite3_close(writer->db);
	writer->db = NULL;
	return err;
}

/* Moves the trace from memory into the place of the old file. */
static int replace_file(struct trace_writer *writer, struct error *error)
{
	char *const path = writer->replaced;
	sqlite3_int64 size = 0;
	unsigned char *const bytes = sqlite3_serialize(writer->db, "main", &size, 0);
	struct output output;
	int err = output_open(
		&(struct destination){ path, .owner_only = true, .claim = &writer->claim }, &output,
		error);

	if (!err) {
		if (!bytes || !fwrite(bytes, size, 1, output.stream) || fflush(output.stream))
			err = fail(error, last_error(), "%s: %m; nothing was replaced", path);
		err = output_close(&output, err ? err : database_remove_journals(path, error),
				   error);
	}
	sqlite3_free(bytes);
	if (err)
		return err;
	close_database(writer, error);
	writer->replaced = NULL;
	err = schema_open(path, DATABASE_WRITE, &writer->db, error);
	free(path);
	return err ? err : prepare(writer, error);
}

int trace_append(struct trace_writer *writer, const struct interval *interval, struct error *error)
{
	int err = database_run(writer->db, "BEGIN IMMEDIATE", error);

	if (!err)
		err = add_interval(writer, interval, error);
	if (!err)
		err = database_run(writer->db, "COMMIT", error);
	if (err) {
		sqlite3_exec(writer->db, "ROLLBACK", NULL, NULL, NULL);
		writer->recent_count = 0;
		return err;
	}
	free(writer->made);
	writer->made = NULL;
	return writer->replaced ? replace_file(writer, error) : wal_tend(&writer->wal, error);
}

int trace_finish(struct trace_writer *writer, struct error *error)
{
	int err;

	if (!writer)
		return 0;
	err = close_database(writer, error);
	if (writer->made && !path_remove(writer->made))
		database_remove_journals(writer->made, error);
	if (writer->claim >= 0) /* Last, as closing any descriptor drops SQLite's locks. */
		close(writer->claim);
	free(writer->made);
	free(writer->replaced);
	free(writer->recent);
	free(writer);
	return err;
}
