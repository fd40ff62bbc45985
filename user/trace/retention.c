#include "user/trace/retention.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "user/base/clock.h"
#include "user/base/memory.h"
#include "user/trace/schema.h"
#include "user/trace/trace.h"

#define DEFAULT_KEEP_NS (48 * 3600 * NS_PER_S)
/* After a long pause or a shorter --keep, the backlog goes bit by bit, and stalls no interval. */
#define DROPS_MAX 32

/* A reservation, a row of the table "lease", holds a tenant's id until an interval, past which it
 * has no samples. monitor_id is what the running monitor calls it. Only rolling traces have this
 * table. */
#define RESERVATIONS                                                                               \
	"CREATE TABLE IF NOT EXISTS lease (id INTEGER PRIMARY KEY AUTOINCREMENT,"                  \
	" monitor_id INTEGER UNIQUE, identity TEXT NOT NULL, until INTEGER NOT NULL);"             \
	"CREATE INDEX IF NOT EXISTS lease_identity ON lease (identity, monitor_id);"               \
	"CREATE INDEX IF NOT EXISTS lease_until ON lease (until);"                                 \
	"UPDATE lease SET monitor_id = NULL;"

enum statement {
	FIND_RESERVATION,
	TAKE_RESERVATION,
	FIND_STALE,
	DROP_SAMPLES,
	DROP_EVENTS,
	DROP_VCPUS,
	DROP_INTERVAL,
	DROP_TENANTS,
	DROP_RESERVATIONS,
	DROP_NAMES,
	STATEMENTS
};

static const char *const statement_sql[STATEMENTS] = {
	[FIND_RESERVATION] = "SELECT id FROM lease WHERE monitor_id = ?1 AND identity = ?2"
			     " AND until >= ?3",
	[TAKE_RESERVATION] =
		"REPLACE INTO lease VALUES (ifnull("
		"(SELECT id FROM lease WHERE monitor_id = ?1),"
		" (SELECT max(id) FROM lease WHERE identity = ?2 AND monitor_id IS NULL)),"
		" ?1, ?2, ?3)",
	/* The distance, as an interval from a clock that ran ahead would hold up all after it. */
	[FIND_STALE] = "SELECT id FROM interval WHERE id = (SELECT min(id) FROM interval)"
		       " AND abs(?1 - start_ns) >= ?2",
	[DROP_SAMPLES] = "DELETE FROM sample" OF_ONE_INTERVAL,
	[DROP_EVENTS] = "DELETE FROM event_sample" OF_ONE_INTERVAL,
	[DROP_VCPUS] = "DELETE FROM vcpu_sample" OF_ONE_INTERVAL,
	[DROP_INTERVAL] = "DELETE FROM interval WHERE id = ?1",
	[DROP_TENANTS] = "DELETE FROM tenant WHERE id IN (SELECT id FROM lease WHERE until <= ?1)",
	[DROP_RESERVATIONS] = "DELETE FROM lease WHERE until <= ?1",
	[DROP_NAMES] = "DELETE FROM name_list WHERE until <= ?1",
};

struct retention {
	sqlite3_stmt *statements[STATEMENTS];
	int64_t keep_ns;
	struct interval interval;
	struct tenant *tenants; /* Of its samples; their strings are the monitor's. */
};

static bool same_text(const char *a, const char *b)
{
	return a && b ? !strcmp(a, b) : a == b;
}

/* NULL if there is none. No sample depends on the host's name, cores or nodes. */
static const char *header_difference(const struct trace_header *a, const struct trace_header *b)
{
	if (!trace_header_fits_modes(a, b))
		return "another metric";
	if (!same_text(a->host_type, b->host_type))
		return "another host type";
	if (a->cpu_count != b->cpu_count)
		return "other CPUs";
	for (size_t i = 0; i < a->cpu_count; i++)
		if (a->cpus[i].place != b->cpus[i].place || a->cpus[i].cache != b->cpus[i].cache)
			return "other CPUs";
	if (a->event_count != b->event_count)
		return "other events";
	for (size_t i = 0; i < a->event_count; i++)
		if (!same_text(a->event_names[i], b->event_names[i]))
			return "other events";
	return NULL;
}

/* A trace that does not say how much it keeps has been keeping at least what it holds. */
static int64_t own_keep_ns(const struct trace_reader *past)
{
	const char *const text = trace_get(past, KEEP_PROPERTY);
	const double seconds = text ? strtod(text, NULL) : 0;
	const struct span span = trace_span(past);

	if (seconds > 0 && seconds < seconds_of(INT64_MAX))
		return llround(seconds * NS_PER_S);
	return MAX(DEFAULT_KEEP_NS, span.to_ns - span.from_ns);
}

int retention_check(sqlite3 *db, const char *path, const struct trace_header *header,
		    int64_t *keep_ns, struct error *error)
{
	struct trace_reader *past;
	const char *difference;
	int result = trace_open(path, &past, error);

	if (result)
		return result;
	if (!*keep_ns)
		*keep_ns = own_keep_ns(past);
	difference = header_difference(trace_header(past), header);
	if (trace_span(past).from_ns == trace_span(past).to_ns)
		result = 1;
	else if (!schema_has(db, "lease", NULL))
		result = fail(error, -EEXIST,
			      "%s: not a rolling trace, and it would lose its intervals; "
			      "choose another name",
			      path);
	else if (trace_header(past)->metric != header->metric)
		result = fail(error, -EINVAL,
			      "%s: it was recorded with another metric, %s, and now it is %s; "
			      "move it away, or choose another name",
			      path, metric_name(trace_header(past)->metric) ?: "none",
			      metric_name(header->metric) ?: "none");
	else if (difference)
		result = fail(error, -EINVAL,
			      "%s: it was recorded with %s; move it away, or choose another name",
			      path, difference);
	trace_close(past);
	return result;
}

int retention_open(sqlite3 *db, int64_t keep_ns, struct retention **out, struct error *error)
{
	struct retention *const retention = xcalloc(1, sizeof(*retention));
	int err = database_run(db, RESERVATIONS, error);

	retention->keep_ns = keep_ns;
	for (size_t i = 0; !err && i < STATEMENTS; i++)
		err = database_prepare(db, statement_sql[i], &retention->statements[i], error);
	*out = retention;
	return err;
}

void retention_close(struct retention *retention)
{
	if (!retention)
		return;
	for (size_t i = 0; i < STATEMENTS; i++)
		sqlite3_finalize(retention->statements[i]);
	free(retention->interval.samples);
	free(retention->tenants);
	free(retention);
}

/* What a later monitor knows it by. A VM's cgroup changes with each boot, or is not its own. */
static char *identity_of(const struct tenant *tenant)
{
	const char *const mark = strcmp(tenant->kind, "vm") ? tenant->cgroup : tenant->uuid;

	return xasprintf("%s %s", tenant->kind, mark ? mark : tenant->name);
}

static void bind_reservation(sqlite3_stmt *statement, uint32_t monitor_id, const char *identity,
			     int64_t until)
{
	sqlite3_bind_int64(statement, 1, monitor_id);
	sqlite3_bind_text(statement, 2, identity, -1, SQLITE_STATIC);
	sqlite3_bind_int64(statement, 3, until);
}

static int renumber(struct retention *retention, int64_t interval_id, struct tenant *tenant,
		    struct error *error)
{
	sqlite3_stmt *const find = retention->statements[FIND_RESERVATION];
	sqlite3_stmt *const take = retention->statements[TAKE_RESERVATION];
	char *const identity = identity_of(tenant);
	int64_t id = 0;
	int result;

	bind_reservation(find, tenant->id, identity, interval_id);
	result = schema_select_id(find, &id, error);
	if (!result) {
		bind_reservation(take, tenant->id, identity, interval_id + RESERVATION_INTERVALS);
		result = database_step(take, error);
		id = sqlite3_last_insert_rowid(sqlite3_db_handle(take));
	}
	free(identity);
	tenant->id = id;
	return result < 0 ? result : 0;
}

/* interval is the monitor's, whose samples are in the order of retention->tenants. */
static void renumber_holders(const struct retention *retention, const struct interval *interval,
			     struct sample *sample)
{
	for (size_t i = 0; i < sample->holder_count; i++) {
		uint32_t *const id = &sample->holders[i].tenant_id;
		const struct sample *const holder = interval_sample(interval, *id);

		*id = holder ? retention->tenants[holder - interval->samples].id : 0;
	}
}

static int drop_interval(struct retention *retention, int64_t id, struct error *error)
{
	int err = 0;

	for (size_t i = DROP_SAMPLES; !err && i < STATEMENTS; i++) {
		sqlite3_bind_int64(retention->statements[i], 1,
				   i < DROP_INTERVAL ? sample_key(id, 0) : id);
		err = database_step(retention->statements[i], error);
	}
	return err;
}

static int drop_stale(struct retention *retention, int64_t now_ns, struct error *error)
{
	sqlite3_stmt *const find = retention->statements[FIND_STALE];
	int64_t id;
	int err = 0;

	sqlite3_bind_int64(find, 1, now_ns);
	sqlite3_bind_int64(find, 2, retention->keep_ns);
	for (int i = 0; !err && i < DROPS_MAX && (err = schema_select_id(find, &id, error)) == 1;
	     i++)
		err = drop_interval(retention, id, error);
	return err;
}

int retention_advance(struct retention *retention, int64_t interval_id,
		      const struct interval *interval, const struct interval **out,
		      struct error *error)
{
	const size_t count = interval->sample_count;
	struct sample *const samples =
		xreallocarray(retention->interval.samples, count, sizeof(*samples));
	int err = 0;

	retention->tenants = xreallocarray(retention->tenants, count, sizeof(*retention->tenants));
	retention->interval = *interval;
	retention->interval.samples = samples;
	for (size_t i = 0; !err && i < count; i++) {
		retention->tenants[i] = *interval->samples[i].tenant;
		samples[i] = interval->samples[i];
		samples[i].tenant = &retention->tenants[i];
		err = renumber(retention, interval_id, &retention->tenants[i], error);
	}
	if (err)
		return err;
	for (size_t i = 0; i < count; i++)
		renumber_holders(retention, interval, &samples[i]);
	samples_sort(samples, count);
	*out = &retention->interval;
	return drop_stale(retention, interval->start_ns, error);
}
