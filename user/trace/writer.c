#include "user/trace/trace.h"

#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "user/base/error.h"
#include "user/base/memory.h"
#include "user/base/path.h"
#include "user/trace/roll.h"
#include "user/trace/schema.h"

#define READERS_WAIT_MS 2000

struct stored_tenant {
	uint32_t id, revision;
};

struct trace_writer {
	sqlite3 *db;
	int lock_fd;
	struct roll *roll; /* NULL unless the trace rolls. */
	sqlite3_stmt *add_tenant, *add_interval, *add_sample, *add_event, *add_vcpu, *seal;
	uint64_t checksum; /* Of the interval that is being added. */
	size_t event_count;
	struct stored_tenant *recent; /* The last interval's: those need not be stored again. */
	size_t recent_count;
};

/* Returns a descriptor that keeps other writers away. SQLite's own locks last one transaction. */
static int lock(const char *path)
{
	const int fd = path_open(path, O_RDONLY | O_NONBLOCK, 0);

	if (fd < 0)
		return path_fail(path, "check the path and its rights");
	if (!flock(fd, LOCK_EX | LOCK_NB) || errno != EWOULDBLOCK)
		return fd;
	close(fd);
	return fail(-EBUSY, "%s: another cotenant is writing it; stop that, or choose another name",
		    path);
}

static int make_room(const char *path, bool replace)
{
	struct location at;
	mode_t mode;
	int lock_fd, err;

	if (location_find(path, O_NOFOLLOW, &at))
		return path_fail(path, "check the path and its rights");
	mode = at.status.st_mode;
	location_release(&at);
	if (!mode)
		return 0;
	if (!S_ISREG(mode))
		return fail(-EINVAL, "%s: not a plain file; choose another name", path);
	if (!replace)
		return fail(-EEXIST, "%s: the file exists; choose another name, or add --force",
			    path);
	lock_fd = lock(path);
	if (lock_fd < 0)
		return lock_fd;
	err = database_remove(path);
	close(lock_fd);
	return err;
}

static int prepare(struct trace_writer *writer)
{
	const struct {
		const char *sql;
		sqlite3_stmt **statement;
	} inserts[] = {
		{ "REPLACE INTO tenant VALUES (?, ?, ?, ?, ?, ?)", &writer->add_tenant },
		{ "INSERT INTO interval VALUES (NULL, ?, ?, ?, ?, NULL)", &writer->add_interval },
		{ "INSERT INTO sample VALUES (?, " COUNT_PARAMETERS ", ?, ?)",
		  &writer->add_sample },
		{ "INSERT INTO event_sample VALUES (?, ?, ?)", &writer->add_event },
		{ "INSERT INTO vcpu_sample VALUES (?, ?, ?, ?, ?, ?)", &writer->add_vcpu },
		{ "UPDATE interval SET checksum = ? WHERE id = ?", &writer->seal },
	};
	/* With a write-ahead log, readers never block the writer, and a commit waits for no disk.
	 */
	int err =
		database_run(writer->db, "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL");

	/* Only the last pages are ever touched again; the usual 2 MB would fill like a leak. */
	if (!err)
		err = database_run(writer->db, "PRAGMA cache_size = 64");
	/* The log grows for as long as a reader stays; this shrinks it afterwards. */
	if (!err)
		err = database_run(writer->db, "PRAGMA journal_size_limit = 8000000");
	for (size_t i = 0; !err && i < COUNT_OF(inserts); i++)
		err = database_prepare(writer->db, inserts[i].sql, inserts[i].statement);
	return err;
}

static int add_legend(struct trace_writer *writer, const struct legend *legend)
{
	sqlite3_str *const script = sqlite3_str_new(writer->db);
	char *sql;
	int err;

	sqlite3_str_appendall(script,
			      "BEGIN; DELETE FROM event; DELETE FROM cpu; DELETE FROM property;");
	for (int i = 0; i < (int)legend->event_count; i++)
		sqlite3_str_appendf(script, "INSERT INTO event VALUES (%d, %Q);", i,
				    legend->event_names[i]);
	for (int cpu = 0; cpu < (int)legend->cpu_count; cpu++)
		sqlite3_str_appendf(script, "INSERT INTO cpu VALUES (%d, %d, nullif(%d, -1));", cpu,
				    legend->cpus[cpu].place, legend->cpus[cpu].cache);
	sqlite3_str_appendall(script, "COMMIT");
	sql = sqlite3_str_finish(script);
	err = database_run(writer->db, sql);
	sqlite3_free(sql);
	if (!err && legend->metric != METRIC_NONE)
		err = trace_set(writer, "metric", metric_name(legend->metric));
	if (!err && legend->host_type)
		err = trace_set(writer, "host_type", legend->host_type);
	return err;
}

/* Finish *out even after an error. */
static int open_writer(const char *path, const struct legend *legend, struct trace_writer **out)
{
	struct trace_writer *const writer = xcalloc(1, sizeof(*writer));
	const int err = database_open(path, &trace_format, DATABASE_WRITE, &writer->db);

	writer->event_count = legend->event_count;
	writer->lock_fd = err ? err : lock(path);
	*out = writer;
	return writer->lock_fd < 0 ? writer->lock_fd : 0;
}

int trace_create(const char *path, const struct legend *legend, bool replace,
		 struct trace_writer **out)
{
	struct trace_writer *writer = NULL;
	int err = make_room(path, replace);

	if (!err)
		err = open_writer(path, legend, &writer);
	if (!err)
		err = prepare(writer);
	if (!err)
		err = add_legend(writer, legend);
	if (err)
		trace_finish(writer);
	else
		*out = writer;
	return err;
}

int trace_roll(const char *path, const struct legend *legend, int64_t keep_ns,
	       struct trace_writer **out)
{
	struct trace_writer *writer;
	int err = open_writer(path, legend, &writer);

	if (!err)
		err = roll_check(writer->db, path, legend);
	if (err == 1)
		err = add_legend(writer, legend);
	if (!err)
		err = prepare(writer);
	if (!err)
		err = roll_open(writer->db, keep_ns, &writer->roll);
	if (err)
		trace_finish(writer);
	else
		*out = writer;
	return err;
}

int trace_set(struct trace_writer *writer, const char *key, const char *value)
{
	char *const sql = sqlite3_mprintf("REPLACE INTO property VALUES (%Q, %Q)", key, value);
	const int err = database_run(writer->db, sql);

	sqlite3_free(sql);
	return err;
}

static void bind_count(sqlite3_stmt *statement, int parameter, int64_t count)
{
	if (count == UNKNOWN)
		sqlite3_bind_null(statement, parameter);
	else
		sqlite3_bind_int64(statement, parameter, count);
}

static int add_tenant(sqlite3_stmt *insert, const struct tenant *tenant)
{
	sqlite3_bind_int64(insert, 1, tenant->id);
	sqlite3_bind_text(insert, 2, tenant->name, -1, SQLITE_STATIC);
	sqlite3_bind_text(insert, 3, tenant->kind, -1, SQLITE_STATIC);
	sqlite3_bind_text(insert, 4, tenant->cgroup, -1, SQLITE_STATIC);
	sqlite3_bind_text(insert, 5, tenant->uuid, -1, SQLITE_STATIC);
	sqlite3_bind_text(insert, 6, tenant->namespace, -1, SQLITE_STATIC);
	return database_step(insert);
}

static int add_tenants(struct trace_writer *writer, const struct interval *interval)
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
			err = add_tenant(writer->add_tenant, tenant);
	}
	free(writer->recent);
	writer->recent = stored;
	writer->recent_count = interval->sample_count;
	return err;
}

static int add_row(struct trace_writer *writer, sqlite3_stmt *insert, const int64_t *row)
{
	const int width = sqlite3_bind_parameter_count(insert);
	uint64_t checksum = 0;

	for (int i = 0; i < width; i++) {
		bind_count(insert, i + 1, row[i]);
		checksum = checksum_step(checksum, row[i]);
	}
	writer->checksum += checksum;
	return database_step(insert);
}

static int add_vcpu(struct trace_writer *writer, int64_t key, const struct vcpu *vcpu)
{
	const int64_t row[SAMPLE_WIDTH] = { key,           vcpu->number, vcpu->cpu_ns,
					    vcpu->wait_ns, vcpu->cycles, vcpu->instructions };

	return add_row(writer, writer->add_vcpu, row);
}

static int add_sample(struct trace_writer *writer, int64_t interval_id, const struct sample *sample)
{
	const int64_t key = sample_key(interval_id, sample->tenant->id);
	int64_t row[SAMPLE_WIDTH] = {
		[SAMPLE_KEY] = key, [SAMPLE_PLACES] = (int64_t)sample->places
	};
	int err;

	memcpy(&row[SAMPLE_COUNTS], sample->counts, COUNT_EVENT * sizeof(*row));
	row[SAMPLE_MISSED] =
		sample->counted ? lround(fmin(999, 1000 * (1 - sample->counted))) : UNKNOWN;
	err = add_row(writer, writer->add_sample, row);
	for (int i = 0; !err && i < (int)writer->event_count; i++) {
		const int64_t event[SAMPLE_WIDTH] = { key, i, sample->counts[COUNT_EVENT + i] };

		err = add_row(writer, writer->add_event, event);
	}
	for (size_t i = 0; !err && i < sample->vcpu_count; i++)
		err = add_vcpu(writer, key, &sample->vcpus[i]);
	return err;
}

static int add_interval(struct trace_writer *writer, const struct interval *interval)
{
	sqlite3_stmt *const insert = writer->add_interval;
	int64_t id;
	int err;

	writer->checksum = interval_checksum(interval);
	sqlite3_bind_int64(insert, 1, interval->start_ns);
	sqlite3_bind_int64(insert, 2, interval->duration_ns);
	bind_count(insert, 3, interval->lost_ns);
	sqlite3_bind_text(insert, 4, interval->phase, -1, SQLITE_STATIC);
	err = database_step(insert);
	id = sqlite3_last_insert_rowid(writer->db);
	if (!err && writer->roll)
		err = roll_advance(writer->roll, id, interval, &interval);
	if (!err)
		err = add_tenants(writer, interval);
	for (size_t i = 0; !err && i < interval->sample_count; i++)
		err = add_sample(writer, id, &interval->samples[i]);
	sqlite3_bind_int64(writer->seal, 1, (int64_t)writer->checksum);
	sqlite3_bind_int64(writer->seal, 2, id);
	return err ? err : database_step(writer->seal);
}

int trace_append(struct trace_writer *writer, const struct interval *interval)
{
	int err = database_run(writer->db, "BEGIN IMMEDIATE");

	if (!err)
		err = add_interval(writer, interval);
	if (!err)
		err = database_run(writer->db, "COMMIT");
	if (err) {
		sqlite3_exec(writer->db, "ROLLBACK", NULL, NULL, NULL);
		writer->recent_count = 0;
	}
	return err;
}

/* SQLite refuses this at once, without its busy handler, while a reader has the file open. */
static int leave_wal_mode(sqlite3 *db)
{
	const int pause_ms = 20;

	for (int waited_ms = 0; waited_ms < READERS_WAIT_MS; waited_ms += pause_ms) {
		const int code = sqlite3_exec(db, "PRAGMA journal_mode = DELETE", NULL, NULL, NULL);

		if (code != SQLITE_BUSY)
			return code ? database_fail(db) : 0;
		sqlite3_sleep(pause_ms);
	}
	say("cotenant: %s is whole, but still being read; keep its -wal file beside it",
	    sqlite3_db_filename(db, "main"));
	return 0;
}

int trace_finish(struct trace_writer *writer)
{
	int err = 0;

	if (!writer)
		return 0;
	sqlite3_finalize(writer->add_tenant);
	sqlite3_finalize(writer->add_interval);
	sqlite3_finalize(writer->add_sample);
	sqlite3_finalize(writer->add_event);
	sqlite3_finalize(writer->add_vcpu);
	sqlite3_finalize(writer->seal);
	roll_close(writer->roll);
	if (writer->lock_fd >= 0)
		err = leave_wal_mode(writer->db);
	sqlite3_close(writer->db);
	if (writer->lock_fd >= 0) /* Last, as closing any descriptor drops SQLite's locks. */
		close(writer->lock_fd);
	free(writer->recent);
	free(writer);
	return err;
}
