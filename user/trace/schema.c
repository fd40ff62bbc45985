#include "user/trace/schema.h"

#include <stdlib.h>

#include "user/base/memory.h"

/* missed is in thousandths of the time; SQLite stores its usual value, 0, in no bytes. */
#define TABLES                                                                                     \
	"CREATE TABLE property (key TEXT PRIMARY KEY, value TEXT NOT NULL);"                       \
	"CREATE TABLE event (id INTEGER PRIMARY KEY, name TEXT NOT NULL);"                         \
	"CREATE TABLE cpu (id INTEGER PRIMARY KEY, place INTEGER NOT NULL, cache INTEGER);"        \
	"CREATE TABLE tenant (id INTEGER PRIMARY KEY, name TEXT NOT NULL, kind TEXT NOT NULL,"     \
	" cgroup TEXT, uuid TEXT, namespace TEXT);"                                                \
	"CREATE TABLE interval (id INTEGER PRIMARY KEY, start_ns INTEGER NOT NULL,"                \
	" duration_ns INTEGER NOT NULL, lost_ns INTEGER, phase TEXT, checksum INTEGER);"           \
	"CREATE TABLE sample (key INTEGER PRIMARY KEY, %smissed, places);"                         \
	"CREATE TABLE event_sample (key, event, count, PRIMARY KEY (key, event)) WITHOUT ROWID;"   \
	"CREATE TABLE vcpu_sample (key, vcpu, cpu_ns, wait_ns, cycles, instructions,"              \
	" PRIMARY KEY (key, vcpu)) WITHOUT ROWID;"

#define WHEN_AND_WHO "intervals.id AS interval, time, seconds, phase, tenant.id AS id, tenant.name"
#define BY_KEY                                                                                     \
	" JOIN intervals ON intervals.id = key >> 32 JOIN tenant ON tenant.id = key & 0xffffffff;"
#define TIMES "cpu_ns / 1e9 AS cpu_seconds, wait_ns / 1e9 AS wait_seconds"
#define CPI "1.0 * nullif(cycles, 0) / instructions AS cpi"

#define VIEWS                                                                                      \
	"CREATE VIEW properties AS SELECT key, value FROM property;"                               \
	"CREATE VIEW cpus AS SELECT id AS cpu, place, cache FROM cpu;"                             \
	"CREATE VIEW tenants AS SELECT id, name, kind, cgroup, uuid, namespace FROM tenant;"       \
	"CREATE VIEW intervals AS SELECT id, start_ns / 1e9 AS time, duration_ns / 1e9 AS "        \
	"seconds,"                                                                                 \
	" lost_ns / 1e9 AS lost_seconds, phase FROM interval;"                                     \
	"CREATE VIEW samples AS SELECT " WHEN_AND_WHO ", %s" CPI ","                               \
	" (1000 - missed) / 1e3 AS counted, places FROM sample" BY_KEY                             \
	"CREATE VIEW events AS SELECT " WHEN_AND_WHO ", event.name AS event, count"                \
	" FROM event_sample JOIN event ON event.id = event" BY_KEY                                 \
	"CREATE VIEW vcpus AS SELECT " WHEN_AND_WHO ", vcpu, " TIMES                               \
	", cycles, instructions, " CPI " FROM vcpu_sample" BY_KEY

static char *list_counts(size_t counts, bool for_view)
{
	char *text;
	size_t size;
	FILE *const stream = xmemstream(&text, &size);

	for (const struct count_spec *spec = count_specs; spec < count_specs + counts; spec++)
		if (for_view && spec->is_time)
			fprintf(stream, "%s / 1e9 AS %s, ", spec->column, spec->key);
		else
			fprintf(stream, "%s, ", spec->column);
	fclose(stream);
	return text;
}

char *schema_columns(size_t counts)
{
	return list_counts(counts, false);
}

size_t schema_counts(sqlite3 *db)
{
	size_t counts = COUNT_INSTRUCTIONS + 1; /* Every trace has these. */

	while (counts < COUNT_EVENT &&
	       !sqlite3_table_column_metadata(db, NULL, "sample", count_specs[counts].column, NULL,
					      NULL, NULL, NULL, NULL))
		counts++;
	return counts;
}

/* Tables are singular and private; views are plural and public. */
int schema_open(const char *path, enum database_access access, sqlite3 **out, struct error *error)
{
	char *const columns = list_counts(COUNT_EVENT, false);
	char *const shown = list_counts(COUNT_EVENT, true);
	char *const schema = xasprintf(TABLES VIEWS, columns, shown);
	const struct database_format format = {
		.name = "trace",
		.application_id = 0x436f5472, /* "CoTr" */
		.version = 1,
		.schema = schema,
	};
	const int err = database_open(path, &format, access, out, error);

	free(schema);
	free(shown);
	free(columns);
	return err;
}

uint64_t interval_checksum(const struct interval *interval)
{
	uint64_t checksum = checksum_step(0, interval->start_ns);

	checksum = checksum_step(checksum, interval->duration_ns);
	checksum = checksum_step(checksum, interval->lost_ns);
	for (const char *c = interval->phase; c && *c; c++)
		checksum = checksum_step(checksum, (unsigned char)*c);
	return checksum;
}
