#include "user/trace/trace.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "user/base/memory.h"
#include "user/trace/read_ahead.h"
#include "user/trace/schema.h"
#include "user/trace/wal.h"

struct property {
	char *key, *value;
};

struct trace_reader {
	sqlite3 *db;
	sqlite3_stmt *intervals, *marked;
	struct decoder *decoder;
	struct read_ahead *ahead; /* Of the intervals. */
	struct decoded at_mark;
	struct trace_header header;
	struct property *properties;
	size_t property_count;
	struct tenant *tenants; /* By rising id. */
	size_t tenant_count;
	struct span span, sought;
	_Atomic double passes;
};

static int damaged(const struct trace_reader *reader, const char *sign, struct error *error)
{
	return database_damaged(reader->db, sign, error);
}

static int take_property(struct trace_reader *reader, sqlite3_stmt *row, struct error *error)
{
	if (!database_text(row, 0))
		return damaged(reader, "a property has no name", error);
	*APPEND(reader->properties, reader->property_count) =
		(struct property){ xstrdup(database_text(row, 0)), xstrdup(database_text(row, 1)) };
	return 0;
}

static int take_tenant(struct trace_reader *reader, sqlite3_stmt *row, struct error *error)
{
	const struct tenant tenant = { .id = sqlite3_column_int64(row, 0),
				       .name = xstrdup(database_text(row, 1)),
				       .kind = xstrdup(database_text(row, 2)),
				       .cgroup = xstrdup(database_text(row, 3)),
				       .uuid = xstrdup(database_text(row, 4)),
				       .namespace = xstrdup(database_text(row, 5)) };

	*APPEND(reader->tenants, reader->tenant_count) = tenant;
	if (!tenant.id || tenant.id != sqlite3_column_int64(row, 0))
		return damaged(reader, "a tenant has no id", error);
	return tenant.name && tenant.kind ? 0 : damaged(reader, "a tenant has no name", error);
}

static int take_event(struct trace_reader *reader, sqlite3_stmt *row, struct error *error)
{
	struct trace_header *const header = &reader->header;

	if (header->event_count == EXTRA_EVENTS_MAX || !database_text(row, 0))
		return damaged(reader, "its list of events is wrong", error);
	header->event_names[header->event_count++] = xstrdup(database_text(row, 0));
	return 0;
}

static int take_cpu(struct trace_reader *reader, sqlite3_stmt *row, struct error *error)
{
	const struct cpu_place cpu = { sqlite3_column_int(row, 0), sqlite3_column_int(row, 1),
				       sqlite3_column_int(row, 2), sqlite3_column_int(row, 3) };

	*APPEND(reader->header.cpus, reader->header.cpu_count) = cpu;
	return cpu.place >= 0 && cpu.place < PLACES_MAX
		       ? 0
		       : damaged(reader, "a CPU has no place", error);
}

static int check_host(struct trace_reader *reader, sqlite3_stmt *row, struct error *error)
{
	return (uint64_t)sqlite3_column_int64(row, 0) == host_checksum(&reader->header)
		       ? 0
		       : damaged(reader, "a wrong checksum of the host's name and CPUs", error);
}

static int take_span(struct trace_reader *reader, sqlite3_stmt *row, struct error *error)
{
	const struct span span = { sqlite3_column_int64(row, 0), sqlite3_column_int64(row, 1) };

	reader->span = span;
	if (sqlite3_column_int(row, 2))
		return damaged(reader, "an interval is missing", error);
	return span.from_ns >= 0 && span.from_ns <= span.to_ns
		       ? 0
		       : damaged(reader, "an interval has no time", error);
}

static int take_all(struct trace_reader *reader, const char *sql,
		    int (*take)(struct trace_reader *, sqlite3_stmt *, struct error *),
		    struct error *error)
{
	sqlite3_stmt *rows = NULL;
	int err = database_prepare(reader->db, sql, &rows, error);

	while (!err && (err = database_step(rows, error)) == 1)
		err = take(reader, rows, error);
	sqlite3_finalize(rows);
	return err;
}

/* Intervals are numbered without gaps, and no sample lies beyond them. */
#define SPAN_AND_GAPS                                                                              \
	"SELECT min(start_ns), max(start_ns + max(duration_ns, 1)),"                               \
	" count(*) != max(id) - min(id) + 1 OR (SELECT min(key) >> 32 FROM sample) < min(id)"      \
	" OR (SELECT max(key) >> 32 FROM sample) > ifnull(max(id), 0) FROM interval"

#define CPUS(core, node)                                                                           \
	"SELECT place, ifnull(cache, -1), ifnull(" core ", -1), ifnull(" node ", -1)"              \
	" FROM cpu ORDER BY id"

static int read_header(struct trace_reader *reader, struct error *error)
{
	/* One snapshot, so that no interval names a tenant that came after the list. */
	int err = database_run(reader->db, "BEGIN", error);

	if (!err)
		err = take_all(reader, "SELECT key, value FROM property", take_property, error);
	if (!err && trace_get(reader, WAL_PROPERTY))
		err = wal_require(reader->db, error);
	if (!err)
		err = take_all(reader, "SELECT name FROM event ORDER BY id", take_event, error);
	if (!err)
		err = take_all(reader,
			       schema_has(reader->db, "cpu", "core") ||
					       schema_has(reader->db, "host", NULL)
				       ? CPUS("core", "node")
				       : CPUS("NULL", "NULL"),
			       take_cpu, error);
	reader->header.host_name = xstrdup(trace_get(reader, "host_name"));
	if (!err && schema_has(reader->db, "host", NULL))
		err = take_all(reader, "SELECT checksum FROM host", check_host, error);
	if (!err)
		err = take_all(
			reader,
			"SELECT id, name, kind, cgroup, uuid, namespace FROM tenant ORDER BY id",
			take_tenant, error);
	if (!err)
		err = take_all(reader, SPAN_AND_GAPS, take_span, error);
	reader->header.host_type = xstrdup(trace_get(reader, "host_type"));
	reader->header.metric = metric_named(trace_get(reader, "metric"));
	snprintf(reader->header.modes, MODES_SIZE, "%s", trace_get(reader, "modes") ?: "");
	return err;
}

static int prepare(struct trace_reader *reader, struct error *error)
{
	/* A scan, and no bisection, because a host's clock can be set back. */
	int err = database_prepare(reader->db,
				   "SELECT * FROM interval"
				   " WHERE (start_ns < ? OR start_ns >= ?) IS NOT TRUE ORDER BY id",
				   &reader->intervals, error);

	if (!err)
		err = database_prepare(reader->db, "SELECT * FROM interval WHERE id = ?",
				       &reader->marked, error);
	if (!err)
		err = decoder_open(reader->db, reader->tenants, reader->tenant_count,
				   reader->header.event_count, &reader->decoder, error);
	if (!err)
		reader->ahead = read_ahead_new(reader->decoder, reader->intervals);
	return err;
}

int trace_open(const char *path, struct trace_reader **out, struct error *error)
{
	struct trace_reader *const reader = xcalloc(1, sizeof(*reader));
	int err = schema_open(path, DATABASE_READ, &reader->db, error);

	if (!err) {
		/* A view in a table's place could run for ever. */
		sqlite3_db_config(reader->db, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL);
		err = read_header(reader, error);
	}
	if (!err)
		err = prepare(reader, error);
	if (err)
		trace_close(reader);
	else
		*out = reader;
	return err;
}

void trace_close(struct trace_reader *reader)
{
	if (!reader)
		return;
	read_ahead_free(reader->ahead);
	decoded_release(&reader->at_mark);
	sqlite3_finalize(reader->intervals);
	sqlite3_finalize(reader->marked);
	decoder_close(reader->decoder);
	sqlite3_close(reader->db);
	for (size_t i = 0; i < reader->property_count; i++) {
		free(reader->properties[i].key);
		free(reader->properties[i].value);
	}
	for (size_t i = 0; i < reader->tenant_count; i++)
		tenant_release(&reader->tenants[i]);
	trace_header_release(&reader->header);
	free(reader->properties);
	free(reader->tenants);
	free(reader);
}

const char *trace_get(const struct trace_reader *reader, const char *key)
{
	for (size_t i = 0; i < reader->property_count; i++)
		if (!strcmp(reader->properties[i].key, key))
			return reader->properties[i].value;
	return NULL;
}

const struct trace_header *trace_header(const struct trace_reader *reader)
{
	return &reader->header;
}

const struct tenant *trace_tenants(const struct trace_reader *reader, size_t *count)
{
	*count = reader->tenant_count;
	return reader->tenants;
}

size_t trace_tenant_index(const struct trace_reader *reader, const struct tenant *tenant)
{
	return tenant - reader->tenants;
}

struct span trace_span(const struct trace_reader *reader)
{
	return reader->span;
}

int trace_seek(struct trace_reader *reader, struct span span, struct error *error)
{
	read_ahead_discard(reader->ahead);
	if (sqlite3_reset(reader->intervals))
		return database_fail(reader->db, error);
	sqlite3_bind_int64(reader->intervals, 1, span.from_ns);
	sqlite3_bind_int64(reader->intervals, 2, span.to_ns);
	reader->sought = span;
	return 0;
}

int trace_next(struct trace_reader *reader, const struct interval **out, struct error *error)
{
	const int result = read_ahead_next(reader->ahead, out, error);
	const double from = (double)reader->sought.from_ns, to = (double)reader->sought.to_ns;
	double part = 1;

	if (result == 1)
		part = to > from ? ((double)(*out)->start_ns - from) / (to - from) : 0;
	reader->passes = floor(reader->passes) + part;
	return result;
}

double trace_passes(const struct trace_reader *reader)
{
	return reader->passes;
}

int trace_marks(struct trace_reader *reader, struct span span, struct trace_mark **out,
		size_t *count, struct error *error)
{
	sqlite3_stmt *const row = reader->intervals;
	int err = trace_seek(reader, span, error);

	*out = NULL;
	*count = 0;
	while (err >= 0 && (err = database_step(row, error)) == 1)
		*APPEND(*out, *count) = (struct trace_mark){ sqlite3_column_int64(row, 0),
							     sqlite3_column_int64(row, 1) };
	return err;
}

int trace_at(struct trace_reader *reader, struct trace_mark mark, const struct interval **out,
	     struct error *error)
{
	int result;

	read_ahead_pause(reader->ahead);
	sqlite3_reset(reader->marked);
	sqlite3_bind_int64(reader->marked, 1, mark.id);
	result = decoder_next(reader->decoder, reader->marked, &reader->at_mark, error);
	*out = &reader->at_mark.interval;
	if (!result)
		return damaged(reader, "an interval is missing", error);
	return result < 0 ? result : 0;
}
