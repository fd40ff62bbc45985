#include "user/trace/encoder.h"

#include <math.h>
#include <stdlib.h>

#include "user/base/memory.h"
#include "user/trace/packed.h"
#include "user/trace/schema.h"

static char *sample_insert(sqlite3 *db)
{
	char *const columns = schema_columns(db), *text;
	size_t size;
	FILE *const stream = xmemstream(&text, &size);

	fprintf(stream, "INSERT INTO sample (%s) VALUES (?", columns);
	for (size_t i = 1; i < ROW_WIDTH_MAX; i++)
		fputs(", ?", stream);
	fputc(')', stream);
	fclose(stream);
	free(columns);
	return text;
}

int encoder_prepare(sqlite3 *db, struct encoder *encoder, struct error *error)
{
	char *const sample_sql = sample_insert(db);
	const struct {
		const char *sql;
		sqlite3_stmt **statement;
	} inserts[] = {
		{ "INSERT INTO interval VALUES (NULL, ?, ?, ?, ?, NULL, ?)",
		  &encoder->add_interval },
		{ sample_sql, &encoder->add_sample },
		{ "INSERT INTO event_sample VALUES (?, ?, ?)", &encoder->add_event },
		{ "INSERT INTO vcpu_sample VALUES (?, ?, ?, ?, ?, ?)", &encoder->add_vcpu },
		{ "UPDATE interval SET checksum = ? WHERE id = ?", &encoder->seal },
	};
	int err = names_prepare(db, &encoder->names, error);

	for (size_t i = 0; !err && i < COUNT_OF(inserts); i++)
		err = database_prepare(db, inserts[i].sql, inserts[i].statement, error);
	free(sample_sql);
	return err;
}

static void bind_count(sqlite3_stmt *statement, int parameter, int64_t count)
{
	if (count == UNKNOWN)
		sqlite3_bind_null(statement, parameter);
	else
		sqlite3_bind_int64(statement, parameter, count);
}

/* The blobs of a sample's lists are bound already. */
static int add_row(struct encoder *encoder, sqlite3_stmt *insert, const int64_t *row,
		   struct error *error)
{
	const int width = sqlite3_bind_parameter_count(insert);

	for (int i = 0; i < width; i++)
		if (i < ROW_LISTS || i >= ROW_LATER_COUNTS)
			bind_count(insert, i + 1, row[i]);
	encoder->checksum += row_checksum(row, width);
	return database_step(insert, error);
}

static int add_vcpu(struct encoder *encoder, int64_t key, const struct vcpu *vcpu,
		    struct error *error)
{
	const int64_t row[ROW_WIDTH_MAX] = { key,           vcpu->number, vcpu->cpu_ns,
					     vcpu->wait_ns, vcpu->cycles, vcpu->instructions };

	return add_row(encoder, encoder->add_vcpu, row, error);
}

struct values {
	int64_t *items;
	size_t count;
};

static void add_pair(struct values *values, int64_t first, int64_t second)
{
	*APPEND(values->items, values->count) = first;
	*APPEND(values->items, values->count) = second;
}

/* A holder without a sample would read as damage, so its time is left over. */
static int gather_lists(struct encoder *encoder, int64_t id, const struct interval *interval,
			const struct sample *sample, struct values lists[LISTS],
			struct error *error)
{
	int err = 0;

	for (int i = 0; i < WAIT_BUCKETS; i++)
		if (sample->waits[i])
			add_pair(&lists[LIST_WAITS], i, (int64_t)sample->waits[i]);
	for (size_t i = 0; i < sample->holder_count; i++)
		if (interval_sample(interval, sample->holders[i].tenant_id))
			add_pair(&lists[LIST_HOLDERS], sample->holders[i].tenant_id,
				 sample->holders[i].wait_ns);
	for (size_t i = 0; i < sample->cache_count; i++)
		add_pair(&lists[LIST_CACHES], sample->caches[i].cache, sample->caches[i].cpu_ns);
	for (size_t i = 0; !err && i < sample->device_count; i++) {
		struct device_io *const device = &sample->devices[i];
		struct name_list name = { .name = device->name };

		err = names_store(&encoder->names, id, &name, error);
		add_pair(&lists[LIST_DEVICES], name.id, device->read_bytes);
		add_pair(&lists[LIST_DEVICES], device->written_bytes, device->requests);
	}
	return err;
}

/* Takes the last cache off the list if its time follows from the others'. Returns it or UNKNOWN. */
static int64_t take_last_cache(const struct sample *sample, struct values *caches)
{
	int64_t sum_ns = 0;

	for (size_t i = 0; i < sample->cache_count; i++)
		sum_ns = count_sum(sum_ns, sample->caches[i].cpu_ns);
	if (!caches->count || sum_ns == UNKNOWN || sum_ns != sample->counts[COUNT_CPU_NS] ||
	    caches->items[caches->count - 2] < 0)
		return UNKNOWN;
	caches->count -= 2;
	return caches->items[caches->count];
}

/* Returns the list's cell of the row. */
static int64_t bind_list(sqlite3_stmt *insert, enum list list, const struct values *values)
{
	const size_t fields = list_fields(list);
	size_t size;
	unsigned char *const bytes =
		packed_encode(values->items, values->count / fields, fields, &size);
	const int64_t cell = blob_cell(bytes, size);

	sqlite3_bind_blob64(insert, ROW_LISTS + (int)list + 1, bytes, size, SQLITE_TRANSIENT);
	free(bytes);
	return cell;
}

static int add_sample(struct encoder *encoder, int64_t id, const struct interval *interval,
		      const struct sample *sample, struct error *error)
{
	const int64_t key = sample_key(id, sample->tenant->id);
	struct name_list names = { UNKNOWN, (char *)sample->process, sample->limits,
				   sample->limit_count };
	struct values lists[LISTS] = { 0 };
	int64_t row[ROW_WIDTH_MAX] = { key };
	int err = gather_lists(encoder, id, interval, sample, lists, error);

	if (!err && (names.name || names.limit_count))
		err = names_store(&encoder->names, id, &names, error);
	for (enum count kind = 0; kind < COUNT_EVENT; kind++)
		row[row_of_count(kind)] = sample->counts[kind];
	row[ROW_MISSED] =
		sample->counted ? lround(fmin(999, 1000 * (1 - sample->counted))) : UNKNOWN;
	row[ROW_PLACES] = (int64_t)sample->places;
	row[ROW_NAMES] = names.id;
	row[ROW_LAST_CACHE] = take_last_cache(sample, &lists[LIST_CACHES]);
	for (enum list list = 0; list < LISTS; list++) {
		row[ROW_LISTS + list] = bind_list(encoder->add_sample, list, &lists[list]);
		free(lists[list].items);
	}
	if (!err)
		err = add_row(encoder, encoder->add_sample, row, error);
	for (int i = 0; !err && i < (int)encoder->event_count; i++) {
		const int64_t event[ROW_WIDTH_MAX] = { key, i, sample->counts[COUNT_EVENT + i] };

		err = add_row(encoder, encoder->add_event, event, error);
	}
	for (size_t i = 0; !err && i < sample->vcpu_count; i++)
		err = add_vcpu(encoder, key, &sample->vcpus[i], error);
	return err;
}

int encoder_begin(struct encoder *encoder, const struct interval *interval, int64_t *id,
		  struct error *error)
{
	sqlite3_stmt *const insert = encoder->add_interval;
	int err;

	encoder->checksum = interval_checksum(interval);
	sqlite3_bind_int64(insert, 1, interval->start_ns);
	sqlite3_bind_int64(insert, 2, interval->duration_ns);
	bind_count(insert, 3, interval->lost_ns);
	sqlite3_bind_text(insert, 4, interval->phase, -1, SQLITE_STATIC);
	bind_count(insert, 5, interval->stolen_ns);
	err = database_step(insert, error);
	*id = sqlite3_last_insert_rowid(sqlite3_db_handle(insert));
	return err;
}

int encoder_finish(struct encoder *encoder, int64_t id, const struct interval *interval,
		   struct error *error)
{
	int err = 0;

	for (size_t i = 0; !err && i < interval->sample_count; i++)
		err = add_sample(encoder, id, interval, &interval->samples[i], error);
	sqlite3_bind_int64(encoder->seal, 1, (int64_t)encoder->checksum);
	sqlite3_bind_int64(encoder->seal, 2, id);
	return err ? err : database_step(encoder->seal, error);
}
