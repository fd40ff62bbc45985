#include "user/trace/decoder.h"

#include <stdlib.h>

#include "user/base/compare.h"
#include "user/base/memory.h"

enum {
	INTERVAL_ID,
	INTERVAL_START,
	INTERVAL_DURATION,
	INTERVAL_LOST,
	INTERVAL_PHASE,
	INTERVAL_CHECKSUM,
};

/* Returns the sign of damage, or NULL. */
typedef const char *take_row(struct decoder *decoder, const int64_t *row);

static take_row take_sample, take_event, take_vcpu;

/* Rows arrive as the arguments of an SQL aggregate, which costs far less than a step for each row
 * and a call for each column. They come in the order of their keys. */
static const struct {
	const char *sql;
	take_row *take;
} tables[] = {
	{ NULL, take_sample }, /* Its columns depend on the file. */
	{ "SELECT take(key, event, count) FROM event_sample" OF_ONE_INTERVAL, take_event },
	{ "SELECT take(key, vcpu, cpu_ns, wait_ns, cycles, instructions)"
	  " FROM vcpu_sample" OF_ONE_INTERVAL,
	  take_vcpu },
};

struct decoder {
	sqlite3_stmt *queries[COUNT_OF(tables)];
	const struct tenant *tenants;
	size_t tenant_count, counts, event_count;

	take_row *take; /* For the query that runs. */
	const char *damage;
	uint64_t checksum;
	size_t next_tenant;
	struct interval interval;
	struct vcpu *vcpus; /* Those of all the samples. */
	size_t vcpu_count;
};

static int64_t integer_of(sqlite3_value *value)
{
	const int64_t integer = sqlite3_value_int64(value);

	return integer || sqlite3_value_type(value) == SQLITE_INTEGER ? integer : UNKNOWN;
}

static int64_t count_of(int64_t integer)
{
	return integer < 0 ? UNKNOWN : integer;
}

static int compare_id(const void *key, const void *element)
{
	const uint32_t id = *(const uint32_t *)key, other = ((const struct tenant *)element)->id;

	return COMPARE(id, other);
}

/* Looks only past the last one found, so that samples out of order are damage too. */
static const struct tenant *find_tenant(struct decoder *decoder, uint32_t id)
{
	const size_t left = decoder->tenant_count - decoder->next_tenant;
	const struct tenant *tenant;

	if (!left)
		return NULL;
	tenant = &decoder->tenants[decoder->next_tenant];
	if (tenant->id != id)
		tenant = bsearch(&id, tenant, left, sizeof(*tenant), compare_id);
	if (tenant)
		decoder->next_tenant = tenant - decoder->tenants + 1;
	return tenant;
}

static const char *take_sample(struct decoder *decoder, const int64_t *row)
{
	const struct tenant *const tenant = find_tenant(decoder, (uint32_t)row[0]);
	const int64_t missed = row[decoder->counts + 1];
	struct sample *sample;

	if (!tenant)
		return "a sample has no tenant";
	sample = &decoder->interval.samples[decoder->interval.sample_count++];
	sample->tenant = tenant;
	for (size_t i = 0; i < COUNT_KINDS; i++)
		sample->counts[i] = i < decoder->counts ? count_of(row[1 + i]) : UNKNOWN;
	sample->counted = missed < 0 || missed > 1000 ? 0 : (1000 - missed) / 1000.0;
	sample->places = row[decoder->counts + 2];
	sample->vcpus = NULL;
	sample->vcpu_count = 0;
	return NULL;
}

static const char *take_event(struct decoder *decoder, const int64_t *row)
{
	struct sample *const sample = interval_sample(&decoder->interval, (uint32_t)row[0]);

	if (!sample || (uint64_t)row[1] >= decoder->event_count)
		return "an event's count has no sample";
	sample->counts[COUNT_EVENT + row[1]] = count_of(row[2]);
	return NULL;
}

static const char *take_vcpu(struct decoder *decoder, const int64_t *row)
{
	struct sample *const sample = interval_sample(&decoder->interval, (uint32_t)row[0]);

	if (!sample)
		return "a vCPU has no sample";
	if ((uint64_t)row[1] > UINT32_MAX)
		return "a vCPU has no number";
	sample->vcpu_count++;
	*APPEND(decoder->vcpus, decoder->vcpu_count) =
		(struct vcpu){ row[1], count_of(row[2]), count_of(row[3]), count_of(row[4]),
			       count_of(row[5]) };
	return NULL;
}

static void on_row(sqlite3_context *context, int width, sqlite3_value **values)
{
	struct decoder *const decoder = sqlite3_user_data(context);
	int64_t row[ROW_WIDTH_MAX];
	uint64_t checksum = 0;

	for (int i = 0; i < width; i++) {
		row[i] = integer_of(values[i]);
		checksum = checksum_step(checksum, row[i]);
	}
	decoder->checksum += checksum;
	if (!decoder->damage)
		decoder->damage = decoder->take(decoder, row);
}

static void on_end(sqlite3_context *context)
{
	sqlite3_result_null(context);
}

int decoder_open(sqlite3 *db, const struct tenant *tenants, size_t tenant_count, size_t event_count,
		 struct decoder **out, struct error *error)
{
	struct decoder *const decoder = xcalloc(1, sizeof(*decoder));
	char *columns, *samples;
	int err = 0;

	*decoder = (struct decoder){
		.tenants = tenants,
		.tenant_count = tenant_count,
		.counts = schema_counts(db),
		.event_count = event_count,
		.interval.samples = xcalloc(tenant_count, sizeof(struct sample)),
	};
	*out = decoder;
	if (sqlite3_create_function(db, "take", -1, SQLITE_UTF8 | SQLITE_DIRECTONLY, decoder, NULL,
				    on_row, on_end))
		return database_fail(db, error);
	columns = schema_columns(decoder->counts);
	samples = xasprintf("SELECT take(key, %smissed, places) FROM sample" OF_ONE_INTERVAL,
			    columns);
	for (size_t i = 0; !err && i < COUNT_OF(tables); i++)
		err = database_prepare(db, tables[i].sql ? tables[i].sql : samples,
				       &decoder->queries[i], error);
	free(samples);
	free(columns);
	return err;
}

void decoder_close(struct decoder *decoder)
{
	if (!decoder)
		return;
	for (size_t i = 0; i < COUNT_OF(tables); i++)
		sqlite3_finalize(decoder->queries[i]);
	free(decoder->interval.samples);
	free(decoder->vcpus);
	free(decoder);
}

static int take_samples(struct decoder *decoder, int64_t interval_id, struct error *error)
{
	struct sample *sample = decoder->interval.samples;

	decoder->interval.sample_count = decoder->vcpu_count = decoder->next_tenant = 0;
	for (size_t i = 0; i < COUNT_OF(tables); i++) {
		int result;

		decoder->take = tables[i].take;
		sqlite3_bind_int64(decoder->queries[i], 1, sample_key(interval_id, 0));
		result = database_step(decoder->queries[i], error);
		sqlite3_reset(decoder->queries[i]);
		if (result < 0)
			return result;
	}
	for (size_t used = 0; used < decoder->vcpu_count; used += sample++->vcpu_count)
		sample->vcpus = &decoder->vcpus[used];
	return 0;
}

static int damaged(sqlite3_stmt *row, const char *sign, struct error *error)
{
	char *const text =
		xasprintf("%s, in interval %lld", sign, sqlite3_column_int64(row, INTERVAL_ID));
	const int err = database_damaged(sqlite3_db_handle(row), text, error);

	free(text);
	return err;
}

int decoder_read(struct decoder *decoder, sqlite3_stmt *row, const struct interval **out,
		 struct error *error)
{
	struct interval *const interval = &decoder->interval;
	int err;

	interval->start_ns = integer_of(sqlite3_column_value(row, INTERVAL_START));
	interval->duration_ns = integer_of(sqlite3_column_value(row, INTERVAL_DURATION));
	interval->lost_ns = integer_of(sqlite3_column_value(row, INTERVAL_LOST));
	interval->phase = database_text(row, INTERVAL_PHASE);
	if (interval->start_ns < 0 || interval->duration_ns < 0 ||
	    interval->duration_ns > INT64_MAX - interval->start_ns)
		return damaged(row, "no time", error);
	decoder->checksum = interval_checksum(interval);
	decoder->damage = NULL;
	interval->lost_ns = count_of(interval->lost_ns);
	err = take_samples(decoder, sqlite3_column_int64(row, INTERVAL_ID), error);
	if (err)
		return err;
	if (decoder->damage)
		return damaged(row, decoder->damage, error);
	if ((uint64_t)sqlite3_column_int64(row, INTERVAL_CHECKSUM) != decoder->checksum)
		return damaged(row, "a wrong checksum", error);
	*out = interval;
	return 0;
}
