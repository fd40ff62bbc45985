/* Traces. An input is a trace's bytes or, to get past SQLite's own checks and the checksums, its
 * rows, each a line such as tenant|1|web|vm. A cell such as x0023 is a blob. */
#include "user/trace/trace.h"

#include <errno.h>

#include "tests/fuzz/harness.h"
#include "user/contention/experiment/replay.h"
#include "user/trace/schema.h"
#include "user/trace/summary.h"
#include "user/views/text/samples.h"

#define SQLITE_MAGIC "SQLite format 3"
#define SEALED_MAX 32 /* Intervals with higher ids get no checksum. */

static const struct table {
	const char *name;
	int width;
	enum {
		UNSEALED,
		NAMES,
		INTERVALS,
		SAMPLES
	} role;
} tables[] = {
	{ "property", 2, UNSEALED },
	{ "event", 2, UNSEALED },
	{ "cpu", 5, UNSEALED },
	{ "tenant", 6, UNSEALED },
	{ "name_list", 4, NAMES },
	{ "interval", 7, INTERVALS },
	{ "sample", ROW_WIDTH_MAX, SAMPLES },
	{ "event_sample", 3, SAMPLES },
	{ "vcpu_sample", 6, SAMPLES },
};

static sqlite3 *db;
static sqlite3_stmt *inserts[COUNT_OF(tables)], *seal;

/* Without the views, which the reader never uses, a file opens twice as fast. */
static void open_empty_trace(void)
{
	require(!schema_open(NULL, DATABASE_WRITE, &db, ERROR));
	require(!database_run(db,
			      "PRAGMA writable_schema = ON;"
			      "DELETE FROM sqlite_schema WHERE type = 'view'",
			      ERROR));
	require(!database_prepare(db, "UPDATE interval SET checksum = ? WHERE id = ?", &seal,
				  ERROR));
	for (size_t i = 0; i < COUNT_OF(tables); i++) {
		char marks[2 * ROW_WIDTH_MAX], *sql;

		for (size_t at = 0; at < sizeof(marks); at++)
			marks[at] = at % 2 ? ',' : '?';
		sql = xasprintf("INSERT INTO %s VALUES (%.*s)", tables[i].name,
				2 * tables[i].width - 1, marks);
		require(!database_prepare(db, sql, &inserts[i], ERROR));
		free(sql);
	}
}

/* Returns the cell's place in a row. */
static int64_t bind_cell(sqlite3_stmt *statement, int parameter, char *cell)
{
	char *end;
	const int64_t integer = strtoll(cell, &end, 0);
	size_t size = 0;

	if (*cell == 'x') {
		for (const char *pair = cell + 1; pair[0] && pair[1]; pair += 2)
			cell[size++] = (char)strtol((char[]){ pair[0], pair[1], 0 }, NULL, 16);
		sqlite3_bind_blob64(statement, parameter, cell, size, SQLITE_STATIC);
		return blob_cell(cell, size);
	}
	if (*end)
		sqlite3_bind_text(statement, parameter, cell, -1, SQLITE_STATIC);
	else if (*cell)
		sqlite3_bind_int64(statement, parameter, integer);
	return *end || !*cell ? UNKNOWN : integer;
}

/* SQLite may refuse the row. */
static void insert(const struct table *table, char *line, uint64_t checksums[SEALED_MAX])
{
	sqlite3_stmt *const statement = inserts[table - tables];
	int64_t row[ROW_WIDTH_MAX] = { 0 };
	char *cells[ROW_WIDTH_MAX] = { 0 };
	uint64_t id;

	for (int i = 0; i < table->width; i++) {
		cells[i] = strsep(&line, "|") ?: "";
		row[i] = bind_cell(statement, i + 1, cells[i]);
	}
	if (table->role == NAMES && cells[1])
		sqlite3_bind_int64(statement, 4,
				   (int64_t)checksum_bytes(row[0], cells[1], strlen(cells[1])));
	id = (uint64_t)row[0] >> (table->role == SAMPLES ? 32 : 0);
	if (sqlite3_step(statement) == SQLITE_DONE && table->role >= INTERVALS && id < SEALED_MAX)
		checksums[id] +=
			table->role == SAMPLES
				? row_checksum(row, table->width)
				: interval_checksum(&(struct interval){
					  row[1], row[2], row[3], row[6], .phase = cells[4] });
	sqlite3_reset(statement);
	sqlite3_clear_bindings(statement);
}

static const char *file_of_rows(char *rows)
{
	uint64_t checksums[SEALED_MAX] = { 0 };
	unsigned char *bytes;
	sqlite3_int64 size;
	const char *path;

	if (!db)
		open_empty_trace();
	require(!database_run(db, "BEGIN", ERROR));
	while (rows) {
		char *cells = strsep(&rows, "\n");
		const char *const name = strsep(&cells, "|");

		for (size_t i = 0; i < COUNT_OF(tables); i++)
			if (!strcmp(name, tables[i].name))
				insert(&tables[i], cells, checksums);
	}
	for (int id = 0; id < SEALED_MAX; id++) {
		sqlite3_bind_int64(seal, 1, (int64_t)checksums[id]);
		sqlite3_bind_int(seal, 2, id);
		require(!checksums[id] || !database_step(seal, ERROR));
	}
	bytes = sqlite3_serialize(db, "main", &size, 0);
	require(!database_run(db, "ROLLBACK", ERROR));
	path = fuzz_file("trace", bytes, size);
	sqlite3_free(bytes);
	return path;
}

static void require_sound(const struct interval *interval)
{
	require(interval->start_ns >= 0 && interval->duration_ns >= 0);
	require(interval->duration_ns <= INT64_MAX - interval->start_ns);
	for (size_t i = 0; i < interval->sample_count; i++) {
		const struct sample *const sample = &interval->samples[i];

		require(!i || sample[-1].tenant->id < sample->tenant->id);
		for (size_t j = 1; j < sample->vcpu_count; j++)
			require(sample->vcpus[j - 1].number < sample->vcpus[j].number);
		for (size_t j = 0; j < sample->holder_count; j++)
			require(interval_sample(interval, sample->holders[j].tenant_id));
		for (size_t kind = 0; kind < COUNT_KINDS; kind++)
			require(sample->counts[kind] >= UNKNOWN);
	}
}

static bool export(struct trace_reader *reader, const struct samples_view *view)
{
	struct samples_printer *const printer = samples_begin(view, trace_header(reader));
	const struct interval *interval;
	int result = trace_seek(reader, trace_span(reader), ERROR);

	while (result >= 0 && (result = trace_next(reader, &interval, ERROR)) == 1) {
		require_sound(interval);
		samples_print(printer, interval);
	}
	samples_end(printer);
	return accepted(result);
}

static void summarise(struct trace_reader *reader)
{
	struct interval total;

	require(!trace_seek(reader, trace_span(reader), ERROR));
	require(!summary_read(reader, &total, ERROR));
	summary_release(&total);
}

static void read_backwards(struct trace_reader *reader)
{
	const struct interval *interval;
	struct trace_mark *marks;
	size_t count;
	int err = trace_marks(reader, trace_span(reader), &marks, &count, ERROR);

	while (accepted(err) && count)
		err = trace_at(reader, marks[--count], &interval, ERROR);
	free(marks);
}

static void replay(const char *path)
{
	static struct store *store;

	require(store || !store_open_memory(&store, ERROR));
	require(!store_begin(store, DATABASE_WRITE, ERROR));
	accepted(replay_trace(path, store, ERROR));
	store_end(store, -ECANCELED, ERROR);
}

void fuzz(void)
{
	char *const text = next_part();
	const char *const path = strcmp(text, SQLITE_MAGIC) ? file_of_rows(text) : input_file();
	struct trace_reader *reader;

	if (!accepted(trace_open(path, &reader, ERROR)))
		return;
	if (export(reader, &(struct samples_view){ .format = FORMAT_CSV,
						   .kind = input_size() % ROW_KINDS })) {
		summarise(reader);
		read_backwards(reader);
		if (replay_is_experiment(reader))
			replay(path);
	}
	trace_close(reader);
}
