#include "user/trace/schema.h"

#include <inttypes.h>
#include <stdlib.h>

#include "user/base/memory.h"
#include "user/trace/names.h"
#include "user/trace/packed.h"

#define VERSION 2

/* The tables of version 1. A new file starts with them too, and is upgraded like an old one.
 * missed is in thousandths of the time; SQLite stores its usual value, 0, in no bytes. */
#define TABLES                                                                                     \
	"CREATE TABLE property (key TEXT PRIMARY KEY, value TEXT NOT NULL);"                       \
	"CREATE TABLE event (id INTEGER PRIMARY KEY, name TEXT NOT NULL);"                         \
	"CREATE TABLE cpu (id INTEGER PRIMARY KEY, place INTEGER NOT NULL, cache INTEGER);"        \
	"CREATE TABLE tenant (id INTEGER PRIMARY KEY, name TEXT NOT NULL, kind TEXT NOT NULL,"     \
	" cgroup TEXT, uuid TEXT, namespace TEXT);"                                                \
	"CREATE TABLE interval (id INTEGER PRIMARY KEY, start_ns INTEGER NOT NULL,"                \
	" duration_ns INTEGER NOT NULL, lost_ns INTEGER, phase TEXT, checksum INTEGER);"           \
	"CREATE TABLE sample (key INTEGER PRIMARY KEY, cpu_ns, wait_ns, switches, preemptions,"    \
	" throttled_ns, io_pressure_ns, memory_pressure_ns, work, cycles, instructions, missed,"   \
	" places);"                                                                                \
	"CREATE TABLE event_sample (key, event, count, PRIMARY KEY (key, event)) WITHOUT ROWID;"   \
	"CREATE TABLE vcpu_sample (key, vcpu, cpu_ns, wait_ns, cycles, instructions,"              \
	" PRIMARY KEY (key, vcpu)) WITHOUT ROWID;"

#define LATER_TABLES NAMES_TABLE PACKED_DIGITS "CREATE TABLE IF NOT EXISTS host (checksum INTEGER);"

#define WHEN_AND_WHO "intervals.id AS interval, time, seconds, phase, tenant.id AS id, tenant.name"
/* The second condition follows from the first, and lets a query for a few intervals seek. */
#define BY_KEY(table)                                                                              \
	" JOIN intervals ON intervals.id = " table ".key >> 32 AND " table ".key"                  \
	" BETWEEN intervals.id << 32 AND (intervals.id << 32) + 0xffffffff"                        \
	" CROSS JOIN tenant ON tenant.id = " table ".key & 0xffffffff"
#define WAITER "SELECT intervals.id AS interval, time, tenant.id AS id, tenant.name, "
#define TIMES "cpu_ns / 1e9 AS cpu_seconds, wait_ns / 1e9 AS wait_seconds"
#define CPI "1.0 * nullif(cycles, 0) / instructions AS cpi"
#define FIRST_NAME(id) "(SELECT json_extract(names, '$[0]') FROM name_list WHERE id = " id ")"
#define VIEW(name) "DROP VIEW IF EXISTS " name "; CREATE VIEW " name " AS "

/* clang-format off */
#define PLAIN_VIEWS \
	VIEW("properties") "SELECT key, value FROM property;" \
	VIEW("cpus") "SELECT id AS cpu, place, cache, core, node FROM cpu;" \
	VIEW("tenants") "SELECT id, name, kind, cgroup, uuid, namespace FROM tenant;" \
	VIEW("intervals") "SELECT id, start_ns / 1e9 AS time, duration_ns / 1e9 AS seconds," \
	" lost_ns / 1e9 AS lost_seconds, phase, stolen_ns / 1e9 AS stolen_seconds FROM interval;" \
	VIEW("events") "SELECT " WHEN_AND_WHO ", event.name AS event, count" \
	" FROM event_sample JOIN event ON event.id = event" BY_KEY("event_sample") ";" \
	VIEW("vcpus") "SELECT " WHEN_AND_WHO ", vcpu, " TIMES ", cycles, instructions, " CPI \
	" FROM vcpu_sample" BY_KEY("vcpu_sample") ";" \
	VIEW("limits") "SELECT " WHEN_AND_WHO ", part.atom AS cgroup," \
	" json_extract(names, '$[' || (part.key + 1) || ']') AS file," \
	" json_extract(names, '$[' || (part.key + 2) || ']') AS value FROM sample" BY_KEY("sample") \
	" JOIN name_list ON name_list.id = name_list, json_each(names) AS part" \
	" WHERE part.key % 3 = 1;"

/* In a query, "entry" is packed_query() of its list, and "bound" has the buckets' bounds.
 * If it has an ending, the sum of field1 in the list of the sample "whole" comes before that.
 * "0 * tenant.id" puts that sum off until a query's own conditions have been tried. */
static const struct {
	const char *column, *view, *query, *ending;
} lists[LISTS] = {
	[LIST_WAITS] = { "buckets", "wait_buckets",
		"SELECT " WHEN_AND_WHO ", json_extract(bounds, '$[' || field0 || ']') / 1e9"
		" AS above_seconds, json_extract(bounds, '$[' || (field0 + 1) || ']') / 1e9"
		" AS up_to_seconds, field1 AS waits FROM entry" BY_KEY("entry") ", bound", NULL },
	[LIST_HOLDERS] = { "holders", "waits",
		WAITER "field0 AS holder_id, (SELECT name FROM tenant WHERE id = field0) AS holder,"
		" iif(field0 = tenant.id, 'self', 'neighbour') AS holder_kind,"
		" field1 / 1e9 AS wait_seconds FROM entry" BY_KEY("entry")
		" UNION ALL " WAITER "NULL, NULL, 'quota', quota_wait_ns / 1e9 FROM sample"
		BY_KEY("sample") " WHERE quota_wait_ns > 0"
		" UNION ALL " WAITER "NULL, NULL, 'other', (wait_ns - quota_wait_ns - ",
		") / 1e9 AS rest FROM sample AS whole" BY_KEY("whole")
		" WHERE neighbour_wait_ns NOT NULL AND rest > 0 * tenant.id" },
	[LIST_CACHES] = { "caches", "caches",
		"SELECT " WHEN_AND_WHO ", field0 AS cache, field1 / 1e9 AS cpu_seconds"
		" FROM entry" BY_KEY("entry")
		" UNION ALL SELECT " WHEN_AND_WHO ", last_cache, (cpu_ns - ",
		") / 1e9 FROM sample AS whole" BY_KEY("whole") " WHERE last_cache NOT NULL" },
	[LIST_DEVICES] = { "devices", "devices",
		"SELECT " WHEN_AND_WHO ", " FIRST_NAME("field0") " AS device, field1 AS read_bytes,"
		" field2 AS written_bytes, field3 AS io_requests FROM entry" BY_KEY("entry"), NULL },
};
/* clang-format on */

static const char *column_at(size_t position)
{
	static const char *const fixed[ROW_LISTS] = {
		"key", [ROW_MISSED] = "missed", [ROW_PLACES] = "places", [ROW_NAMES] = "name_list",
		[ROW_LAST_CACHE] = "last_cache"
	};

	if (position >= ROW_LATER_COUNTS)
		return count_specs[position - ROW_LATER_COUNTS + FIRST_COUNTS].column;
	if (position >= ROW_LISTS)
		return lists[position - ROW_LISTS].column;
	return fixed[position] ?: count_specs[position - 1].column;
}

bool schema_has(sqlite3 *db, const char *table, const char *column)
{
	return !sqlite3_table_column_metadata(db, NULL, table, column, NULL, NULL, NULL, NULL,
					      NULL);
}

char *schema_columns(sqlite3 *db)
{
	char *text;
	size_t size;
	FILE *const stream = xmemstream(&text, &size);

	for (size_t i = 0; i < ROW_WIDTH_MAX; i++)
		fprintf(stream, "%s%s", i ? ", " : "",
			i < ROW_NAMES || schema_has(db, "sample", column_at(i)) ? column_at(i)
										: "NULL");
	fclose(stream);
	return text;
}

static void put_counts(FILE *stream, enum count from, enum count to)
{
	for (const struct count_spec *spec = &count_specs[from]; spec < &count_specs[to]; spec++)
		if (spec->is_time)
			fprintf(stream, ", %s / 1e9 AS %s", spec->column, spec->key);
		else
			fprintf(stream, ", %s", spec->column);
}

static void put_list_view(FILE *stream, enum list list)
{
	const char *const column = lists[list].column, *const view = lists[list].view;
	char *const whole = xasprintf("(SELECT whole.%s AS %s)", column, column);
	char *const entries = packed_query("sample", column, list_fields(list));
	char *const own_entries = packed_query(whole, column, list_fields(list));

	fprintf(stream, VIEW("%s") "WITH bound(bounds) AS (SELECT '[0", view, view);
	for (size_t i = 0; i < WAIT_BUCKETS - 1; i++)
		fprintf(stream, ",%" PRId64, wait_bounds_ns[i]);
	fprintf(stream, "]'), entry AS NOT MATERIALIZED (%s) %s", entries, lists[list].query);
	if (lists[list].ending)
		fprintf(stream, "(SELECT ifnull(sum(field1), 0) FROM (%s))%s", own_entries,
			lists[list].ending);
	fputc(';', stream);
	free(own_entries);
	free(entries);
	free(whole);
}

static void put_views(FILE *stream)
{
	fputs(PLAIN_VIEWS VIEW("samples") "SELECT " WHEN_AND_WHO, stream);
	put_counts(stream, 0, FIRST_COUNTS);
	fputs(", " CPI ", (1000 - missed) / 1e3 AS counted, places", stream);
	put_counts(stream, FIRST_COUNTS, COUNT_EVENT);
	fputs(", " FIRST_NAME("name_list") " AS process FROM sample" BY_KEY("sample") ";", stream);
	for (enum list list = 0; list < LISTS; list++)
		put_list_view(stream, list);
}

static void put_column(FILE *stream, sqlite3 *db, const char *table, const char *column)
{
	if (!db || !schema_has(db, table, column))
		fprintf(stream, "ALTER TABLE %s ADD COLUMN %s;", table, column);
}

/* What brings a file up to date or, for a NULL db, fills an empty one. */
static char *script(sqlite3 *db)
{
	char *text;
	size_t size;
	FILE *const stream = xmemstream(&text, &size);

	fputs(db ? "" : TABLES, stream);
	put_column(stream, db, "cpu", "core");
	put_column(stream, db, "cpu", "node");
	put_column(stream, db, "interval", "stolen_ns");
	for (size_t i = ROW_NAMES; i < ROW_WIDTH_MAX; i++)
		put_column(stream, db, "sample", column_at(i));
	fprintf(stream, LATER_TABLES "PRAGMA user_version = %d;", VERSION);
	put_views(stream);
	fclose(stream);
	return text;
}

int schema_upgrade(sqlite3 *db, struct error *error)
{
	char *sql;
	int err;

	if (schema_has(db, "sample", column_at(ROW_WIDTH_MAX - 1)))
		return 0;
	sql = script(db);
	err = database_run(db, "BEGIN IMMEDIATE", error) ?: database_run(db, sql, error);
	free(sql);
	return err ? err : database_run(db, "COMMIT", error);
}

/* Tables are singular and private; views are plural and public. */
int schema_open(const char *path, enum database_access access, sqlite3 **out, struct error *error)
{
	char *const schema = script(NULL);
	const struct database_format format = {
		.name = "trace",
		.application_id = 0x436f5472, /* "CoTr" */
		.version = VERSION,
		.schema = schema,
	};
	const int err = database_open(path, &format, access, out, error);

	free(schema);
	return err;
}

int schema_select_id(sqlite3_stmt *query, int64_t *id, struct error *error)
{
	const int result = database_step(query, error);

	if (result == 1) {
		*id = sqlite3_column_int64(query, 0);
		sqlite3_reset(query);
	}
	return result;
}

uint64_t interval_checksum(const struct interval *interval)
{
	uint64_t checksum = checksum_step(0, interval->start_ns);

	checksum = checksum_step(checksum, interval->duration_ns);
	checksum = checksum_step(checksum, interval->lost_ns);
	for (const char *c = interval->phase; c && *c; c++)
		checksum = checksum_step(checksum, (unsigned char)*c);
	return interval->stolen_ns == UNKNOWN ? checksum
					      : checksum_step(~checksum, interval->stolen_ns);
}

uint64_t host_checksum(const struct trace_header *header)
{
	const char *const name = header->host_name ?: "";
	uint64_t checksum = checksum_bytes(0, name, strlen(name));

	for (size_t i = 0; i < header->cpu_count; i++) {
		const struct cpu_place *const cpu = &header->cpus[i];

		checksum = checksum_step(checksum_step(checksum, cpu->place), cpu->cache);
		checksum = checksum_step(checksum_step(checksum, cpu->core), cpu->node);
	}
	return checksum;
}
