#include "user/trace/decoder.h"

#include <limits.h>
#include <stdlib.h>

#include "user/base/compare.h"
#include "user/base/memory.h"
#include "user/trace/names.h"
#include "user/trace/packed.h"

enum {
	INTERVAL_ID,
	INTERVAL_START,
	INTERVAL_DURATION,
	INTERVAL_LOST,
	INTERVAL_PHASE,
	INTERVAL_CHECKSUM,
	INTERVAL_STOLEN, /* Version 1 lacks it. */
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

#define SEEN_MAX 1024

struct decoder {
	sqlite3_stmt *queries[COUNT_OF(tables)];
	const struct tenant *tenants;
	size_t tenant_count, event_count;
	struct names names;

	take_row *take; /* For the query that runs. */
	const char *damage;
	uint64_t checksum;
	size_t next_tenant;
	struct decoded *out;
	uint32_t
		seen[SEEN_MAX]; /* Ids with a sample, by their remainder: it saves most searches. */
	struct packed_cursor lists[LISTS]; /* Of the row that is being taken. */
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

static const char *take_waits(struct decoder *decoder, struct sample *sample)
{
	int64_t entry[PACKED_FIELDS_MAX];

	while (packed_next(&decoder->lists[LIST_WAITS], entry)) {
		if ((uint64_t)entry[0] >= WAIT_BUCKETS || entry[1] < 0)
			return "a wait has no bucket";
		sample->waits[entry[0]] = entry[1];
	}
	for (int64_t sum_ns = 0; packed_next(&decoder->lists[LIST_HOLDERS], entry);) {
		sum_ns = count_sum(sum_ns, entry[1]);
		if (sample->holder_count == HOLDERS_MAX || (uint64_t)entry[0] > UINT32_MAX ||
		    sum_ns == UNKNOWN)
			return "a list of holders is wrong";
		sample->holders[sample->holder_count++] = (struct holder){ entry[0], entry[1] };
	}
	return NULL;
}

static const char *add_cache(struct decoder *decoder, struct sample *sample, int64_t cache,
			     int64_t cpu_ns)
{
	if (cache < UNKNOWN || cache > INT_MAX)
		return "a cache has no number";
	sample->cache_count++;
	*APPEND(decoder->out->caches, decoder->out->cache_count) =
		(struct cache_time){ (int)cache, cpu_ns };
	return NULL;
}

static const char *take_caches(struct decoder *decoder, struct sample *sample, int64_t last)
{
	int64_t entry[PACKED_FIELDS_MAX], sum_ns = 0;
	const char *damage = NULL;

	while (!damage && packed_next(&decoder->lists[LIST_CACHES], entry)) {
		damage = add_cache(decoder, sample, entry[0], entry[1]);
		sum_ns = count_sum(sum_ns, entry[1]);
	}
	if (damage || last == UNKNOWN)
		return damage;
	if (sum_ns == UNKNOWN || sum_ns > sample->counts[COUNT_CPU_NS])
		return "caches have more time than their sample";
	return add_cache(decoder, sample, last, sample->counts[COUNT_CPU_NS] - sum_ns);
}

static const char *take_devices(struct decoder *decoder, struct sample *sample)
{
	int64_t entry[PACKED_FIELDS_MAX];

	for (; packed_next(&decoder->lists[LIST_DEVICES], entry); sample->device_count++) {
		const struct name_list *const list = names_find(&decoder->names, entry[0]);
		struct device_io device = { "", entry[1], entry[2], entry[3] };

		if (!list || !list->name ||
		    !memccpy(device.name, list->name, 0, sizeof(device.name)))
			return "a device has no name";
		*APPEND(decoder->out->devices, decoder->out->device_count) = device;
	}
	return NULL;
}

static const char *take_names(const struct decoder *decoder, struct sample *sample, int64_t id)
{
	const struct name_list *list;

	if (id == UNKNOWN)
		return NULL;
	list = names_find(&decoder->names, id);
	if (!list)
		return "a sample's process or limits are missing";
	sample->process = list->name;
	sample->limits = list->limits;
	sample->limit_count = list->limit_count;
	return NULL;
}

static const char *take_sample(struct decoder *decoder, const int64_t *row)
{
	const struct tenant *const tenant = find_tenant(decoder, (uint32_t)row[0]);
	const int64_t missed = row[ROW_MISSED];
	struct sample *sample;

	if (!tenant)
		return "a sample has no tenant";
	sample = &decoder->out->interval.samples[decoder->out->interval.sample_count++];
	decoder->seen[tenant->id % SEEN_MAX] = tenant->id;
	*sample = (struct sample){ .tenant = tenant, .places = row[ROW_PLACES] };
	for (enum count kind = 0; kind < COUNT_KINDS; kind++)
		sample->counts[kind] =
			kind < COUNT_EVENT ? count_of(row[row_of_count(kind)]) : UNKNOWN;
	sample->counted = missed < 0 || missed > 1000 ? 0 : (1000 - missed) / 1000.0;
	return take_waits(decoder, sample) ?: take_caches(decoder, sample, row[ROW_LAST_CACHE]) ?: take_devices(decoder, sample) ?: take_names(decoder, sample, row[ROW_NAMES]);
}

static const char *take_event(struct decoder *decoder, const int64_t *row)
{
	struct sample *const sample = interval_sample(&decoder->out->interval, (uint32_t)row[0]);

	if (!sample || (uint64_t)row[1] >= decoder->event_count)
		return "an event's count has no sample";
	sample->counts[COUNT_EVENT + row[1]] = count_of(row[2]);
	return NULL;
}

static const char *take_vcpu(struct decoder *decoder, const int64_t *row)
{
	struct sample *const sample = interval_sample(&decoder->out->interval, (uint32_t)row[0]);

	if (!sample)
		return "a vCPU has no sample";
	if ((uint64_t)row[1] > UINT32_MAX)
		return "a vCPU has no number";
	sample->vcpu_count++;
	*APPEND(decoder->out->vcpus, decoder->out->vcpu_count) =
		(struct vcpu){ row[1], count_of(row[2]), count_of(row[3]), count_of(row[4]),
			       count_of(row[5]) };
	return NULL;
}

static int64_t open_list(struct decoder *decoder, enum list list, sqlite3_value *value)
{
	const void *const bytes = sqlite3_value_blob(value);
	const size_t size = bytes ? sqlite3_value_bytes(value) : 0;

	decoder->lists[list] = packed_open(bytes, size, list_fields(list));
	return blob_cell(bytes, size);
}

static void on_row(sqlite3_context *context, int width, sqlite3_value **values)
{
	struct decoder *const decoder = sqlite3_user_data(context);
	int64_t row[ROW_WIDTH_MAX];

	for (int i = 0; i < width; i++)
		row[i] = i >= ROW_LISTS && i < ROW_LATER_COUNTS
				 ? open_list(decoder, i - ROW_LISTS, values[i])
				 : integer_of(values[i]);
	decoder->checksum += row_checksum(row, width);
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
	int err;

	*decoder = (struct decoder){
		.tenants = tenants,
		.tenant_count = tenant_count,
		.event_count = event_count,
	};
	*out = decoder;
	if (sqlite3_create_function(db, "take", -1, SQLITE_UTF8 | SQLITE_DIRECTONLY, decoder, NULL,
				    on_row, on_end))
		return database_fail(db, error);
	err = names_read(db, &decoder->names, error);
	columns = schema_columns(db);
	samples = xasprintf("SELECT take(%s) FROM sample" OF_ONE_INTERVAL, columns);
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
	names_release(&decoder->names);
	free(decoder);
}

void decoded_release(struct decoded *decoded)
{
	free(decoded->interval.samples);
	free(decoded->phase);
	free(decoded->vcpus);
	free(decoded->caches);
	free(decoded->devices);
}

/* Only now do the arrays stand still, and are all holders there. */
static void link_samples(struct decoder *decoder)
{
	const struct interval *const interval = &decoder->out->interval;
	size_t vcpus = 0, caches = 0, devices = 0;

	for (size_t i = 0; i < interval->sample_count; i++) {
		struct sample *const sample = &interval->samples[i];

		sample->vcpus = sample->vcpu_count ? &decoder->out->vcpus[vcpus] : NULL;
		sample->caches = sample->cache_count ? &decoder->out->caches[caches] : NULL;
		sample->devices = sample->device_count ? &decoder->out->devices[devices] : NULL;
		vcpus += sample->vcpu_count;
		caches += sample->cache_count;
		devices += sample->device_count;
		for (size_t j = 0; j < sample->holder_count; j++) {
			const uint32_t id = sample->holders[j].tenant_id;

			if (!id ||
			    (decoder->seen[id % SEEN_MAX] != id && !interval_sample(interval, id)))
				decoder->damage = "a holder has no sample";
		}
	}
}

static int take_samples(struct decoder *decoder, int64_t interval_id, struct error *error)
{
	decoder->out->interval.sample_count = decoder->next_tenant = 0;
	decoder->out->vcpu_count = decoder->out->cache_count = decoder->out->device_count = 0;
	memset(decoder->seen, 0, sizeof(decoder->seen));
	for (size_t i = 0; i < COUNT_OF(tables); i++) {
		int result;

		decoder->take = tables[i].take;
		sqlite3_bind_int64(decoder->queries[i], 1, sample_key(interval_id, 0));
		result = database_step(decoder->queries[i], error);
		sqlite3_reset(decoder->queries[i]);
		if (result < 0)
			return result;
	}
	if (!decoder->damage)
		link_samples(decoder);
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

int decoder_next(struct decoder *decoder, sqlite3_stmt *row, struct decoded *out,
		 struct error *error)
{
	struct interval *const interval = &out->interval;
	int err = database_step(row, error);

	if (err != 1)
		return err;
	decoder->out = out;
	if (!interval->samples)
		interval->samples =
			xreallocarray(NULL, decoder->tenant_count, sizeof(struct sample));
	interval->start_ns = integer_of(sqlite3_column_value(row, INTERVAL_START));
	interval->duration_ns = integer_of(sqlite3_column_value(row, INTERVAL_DURATION));
	interval->lost_ns = integer_of(sqlite3_column_value(row, INTERVAL_LOST));
	interval->stolen_ns = sqlite3_column_count(row) > INTERVAL_STOLEN
				      ? integer_of(sqlite3_column_value(row, INTERVAL_STOLEN))
				      : UNKNOWN;
	free(out->phase);
	interval->phase = out->phase = xstrdup(database_text(row, INTERVAL_PHASE));
	if (interval->start_ns < 0 || interval->duration_ns < 0 ||
	    interval->duration_ns > INT64_MAX - interval->start_ns)
		return damaged(row, "no time", error);
	decoder->checksum = interval_checksum(interval);
	decoder->damage = NULL;
	interval->lost_ns = count_of(interval->lost_ns);
	interval->stolen_ns = count_of(interval->stolen_ns);
	err = take_samples(decoder, sqlite3_column_int64(row, INTERVAL_ID), error);
	if (err)
		return err;
	if (decoder->damage)
		return damaged(row, decoder->damage, error);
	if ((uint64_t)sqlite3_column_int64(row, INTERVAL_CHECKSUM) != decoder->checksum)
		return damaged(row, "a wrong checksum", error);
	return 1;
}
