/* Traces. An input is a trace's bytes or, to get past SQLite's own checks and the checksums, its
 * rows, each a line such as tenant|1|web|vm. */
#include "user/trace/trace.h"

#include <errno.h>

#include "tests/fuzz/harness.h"
#include "user/analysis/summary.h"
#include "user/contention/trial_replay.h"
#include "user/trace/schema.h"
#include "user/views/samples.h"

#define SQLITE_MAGIC "SQLite format 3"

static const char *const tables[][2] = {
	{ "property", "?,?" },       { "event", "?,?" },
	{ "cpu", "?,?,?" },          { "tenant", "?,?,?,?,?,?" },
	{ "interval", "?,?,?,?,?" }, { "sample", "?," COUNT_PARAMETERS ",?,?" },
	{ "event_sample", "?,?,?" }, { "vcpu_sample", "?,?,?,?,?,?" },
};

/* SQLite may refuse the row. */
static void insert(sqlite3_stmt *statement, char *cells)
{
	for (int column = 1; cells; column++) {
		char *const cell = strsep(&cells, "|"), *end;
		const int64_t integer = strtoll(cell, &end, 0);

		if (*end)
			sqlite3_bind_text(statement, column, cell, -1, SQLITE_STATIC);
		else if (*cell)
			sqlite3_bind_int64(statement, column, integer);
	}
	sqlite3_step(statement);
	sqlite3_reset(statement);
	sqlite3_clear_bindings(statement);
}

static const char *file_of_rows(char *rows)
{
	static sqlite3_stmt *inserts[COUNT_OF(tables)];
	static sqlite3 *db;
	unsigned char *bytes;
	sqlite3_int64 size;
	const char *path;

	if (!db) {
		require(!database_open(NULL, &trace_format, DATABASE_WRITE, &db));
		require(!database_run(db, "ALTER TABLE interval DROP COLUMN checksum;"
					  "PRAGMA writable_schema = ON;"
					  "DELETE FROM sqlite_schema WHERE type = 'view'"));
		for (size_t i = 0; i < COUNT_OF(tables); i++) {
			char *const sql =
				xasprintf("INSERT INTO %s VALUES (%s)", tables[i][0], tables[i][1]);

			require(!database_prepare(db, sql, &inserts[i]));
			free(sql);
		}
	}
	require(!database_run(db, "BEGIN"));
	while (rows) {
		char *cells = strsep(&rows, "\n");
		const char *const table = strsep(&cells, "|");

		for (size_t i = 0; i < COUNT_OF(tables); i++)
			if (!strcmp(table, tables[i][0]))
				insert(inserts[i], cells);
	}
	bytes = sqlite3_serialize(db, "main", &size, 0);
	require(!database_run(db, "ROLLBACK"));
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
		for (size_t kind = 0; kind < COUNT_KINDS; kind++)
			require(sample->counts[kind] >= UNKNOWN);
	}
}

static bool export(struct trace_reader *reader, const struct samples_view *view)
{
	struct samples_printer *const printer = samples_begin(view, trace_legend(reader));
	const struct interval *interval;
	int result = trace_seek(reader, trace_span(reader));

	while (result >= 0 && (result = trace_next(reader, &interval)) == 1) {
		require_sound(interval);
		samples_print(printer, interval);
	}
	samples_end(printer);
	return accepted(result);
}

static void summarise(struct trace_reader *reader)
{
	struct interval total;

	require(!trace_seek(reader, trace_span(reader)));
	require(!summary_read(reader, &total));
	summary_release(&total);
}

static void visit_backwards(struct trace_reader *reader)
{
	const struct interval *interval;
	struct trace_mark *marks;
	size_t count;
	int err = trace_marks(reader, trace_span(reader), &marks, &count);

	while (accepted(err) && count)
		err = trace_at(reader, marks[--count], &interval);
	free(marks);
}

static void replay(const char *path)
{
	static struct store *store;

	require(store || !store_open_memory(&store));
	require(!store_begin(store, DATABASE_WRITE));
	accepted(replay_trace(path, store));
	store_end(store, -ECANCELED);
}

void fuzz(void)
{
	char *const text = next_part();
	const char *const path = strcmp(text, SQLITE_MAGIC) ? file_of_rows(text) : input_file();
	struct trace_reader *reader;

	if (!accepted(trace_open(path, &reader)))
		return;
	if (export(reader,
		   &(struct samples_view){ .format = FORMAT_CSV, .vcpus = input_size() % 2 })) {
		summarise(reader);
		visit_backwards(reader);
		if (replay_is_experiment(reader))
			replay(path);
	}
	trace_close(reader);
}
