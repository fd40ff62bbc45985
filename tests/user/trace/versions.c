/* The samples are files that releases wrote, and never change. */
#include "user/trace/summary.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/sendfile.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/support/support.h"
#include "user/base/clock.h"
#include "user/trace/schema.h"

/* rolling-v1.trace has 4 intervals of sample-web and sample-db, the last of them before this. */
#define LATER_NS (INT64_C(1798695680) * NS_PER_S)
#define OLD_WEB_CPU_NS (19141409 + 17222895 + 17447653 + 2036634)

static struct cpu_place cpus[] = { { 0, 0, 0, 0 }, { 1, 0, 1, 0 } };
static struct trace_header header = { .host_name = "one",
				      .host_type = "AMD EPYC, L1 48K, L2 1M, L3 32M",
				      .cpus = cpus,
				      .cpu_count = 2 };

static const char *copy_of(const char *sample)
{
	const int in = open(sample, O_RDONLY), out = creat(scratch_path("t"), 0600);

	cr_assert_gt(sendfile(out, in, NULL, INT32_MAX), 0, "%s", sample);
	close(in);
	close(out);
	return scratch_path("t");
}

/* All cells of the result, each followed by a space. */
static void expect_rows(const char *path, const char *sql, const char *expected)
{
	char text[500] = "";
	FILE *const stream = fmemopen(text, sizeof(text), "w");
	sqlite3_stmt *row;
	sqlite3 *db;

	sqlite3_open_v2(path, &db, SQLITE_OPEN_READONLY, NULL);
	cr_assert_eq(database_prepare(db, sql, &row, ERROR), 0, "%s", messages());
	while (sqlite3_step(row) == SQLITE_ROW)
		for (int i = 0; i < sqlite3_column_count(row); i++)
			fprintf(stream, "%s ", database_text(row, i) ?: "-");
	fclose(stream);
	sqlite3_finalize(row);
	sqlite3_close(db);
	cr_expect_str_eq(text, expected);
}

/* The new monitor has the two tenants' ids the other way round. */
static void carry_on(const char *path, int64_t start_ns)
{
	const struct tenant tenants[] = {
		{ 1, .name = "sample-db", .kind = "service", .cgroup = "/sample-db.service" },
		{ 2, .name = "sample-web", .kind = "service", .cgroup = "/sample-web.service" },
	};
	struct sample samples[] = {
		{ &tenants[0], { 7000000 }, .process = "postgres" },
		{ &tenants[1],
		  { 5000000, 10000000, [COUNT_LONGEST_WAIT_NS] = 9000000,
		    [COUNT_NEIGHBOUR_WAIT_NS] = 4000000, [COUNT_QUOTA_WAIT_NS] = 1000000 },
		  .waits = { [0] = 2, [7] = 1 },
		  .holders = { { 1, 4000000 }, { 2, 3000000 } },
		  .holder_count = 2,
		  .caches = (struct cache_time[]){ { 0, 2000000 }, { 1, 3000000 } },
		  .cache_count = 2,
		  .devices = &(struct device_io){ "sda", 4096, 8192, 3 },
		  .device_count = 1,
		  .limits = &(struct limit){ "/", "cpu.max", "20000 100000" },
		  .limit_count = 1 },
	};
	const struct interval interval = { start_ns, NS_PER_S, .stolen_ns = 6000000,
					   .samples = samples, .sample_count = 2 };
	struct trace_writer *writer;

	cr_assert_eq(trace_continue(path, &header, 60 * NS_PER_S, &writer, ERROR), 0, "%s",
		     messages());
	cr_assert_eq(trace_append(writer, &interval, ERROR), 0);
	cr_assert_eq(trace_finish(writer, ERROR), 0);
}

/* Version 1 knows none of the later counts, and so neither does a sum that includes it. */
static void expect_total(const char *path, int64_t web_cpu_ns)
{
	struct trace_reader *reader;
	struct interval total;

	cr_assert_eq(trace_open(path, &reader, ERROR), 0, "%s", messages());
	cr_assert_eq(summary_read(reader, &total, ERROR), 0, "%s", messages());
	cr_assert_eq(total.sample_count, 2);
	cr_expect_eq(total.samples->counts[COUNT_CPU_NS], web_cpu_ns);
	cr_expect_eq(total.stolen_ns, UNKNOWN);
	for (size_t kind = FIRST_COUNTS; kind < COUNT_EVENT; kind++)
		cr_expect_eq(total.samples->counts[kind], UNKNOWN);
	cr_expect(!total.samples->holder_count && !total.samples->waits[0] &&
		  !total.samples->cache_count && !total.samples->device_count);
	summary_release(&total);
	trace_close(reader);
}

static void expect_new_views(const char *path)
{
	expect_rows(path, "SELECT name, holder_id, holder, holder_kind, wait_seconds FROM waits",
		    "sample-web 2 sample-db neighbour 0.004 sample-web 1 sample-web self 0.003 "
		    "sample-web - - quota 0.001 sample-web - - other 0.002 ");
	expect_rows(path, "SELECT above_seconds, up_to_seconds, waits FROM wait_buckets",
		    "0.0 5.0e-05 2 0.005 0.01 1 ");
	expect_rows(path, "SELECT id, cache, cpu_seconds FROM caches", "1 0 0.002 1 1 0.003 ");
	expect_rows(path, "SELECT device, read_bytes, written_bytes, io_requests FROM devices",
		    "sda 4096 8192 3 ");
	expect_rows(path, "SELECT id, cgroup, file, value FROM limits",
		    "1 / cpu.max 20000 100000 ");
	expect_rows(path, "SELECT id, process FROM samples WHERE process NOT NULL", "2 postgres ");
	expect_rows(path, "SELECT sum(stolen_seconds) FROM intervals", "0.006 ");
	expect_rows(path, "SELECT core, node FROM cpus", "0 0 1 0 ");
	expect_rows(path, "PRAGMA user_version", "2 ");
}

Test(versions, a_rolling_trace_of_version_1_carries_on)
{
	const char *const path = copy_of("tests/samples/rolling-v1.trace");

	expect_total(path, OLD_WEB_CPU_NS);
	expect_rows(path, "PRAGMA user_version", "1 ");
	carry_on(path, LATER_NS);
	expect_total(path, OLD_WEB_CPU_NS + 5000000);
	expect_new_views(path);
	header.host_name = "two";
	carry_on(path, LATER_NS + 100 * NS_PER_S);
	expect_rows(path, "SELECT id FROM intervals", "6 ");
	expect_rows(path, "SELECT value FROM properties WHERE key = 'host_name'", "two ");
	expect_new_views(path);
}

Test(versions, a_refused_trace_stays_as_it_was)
{
	const char *const path = copy_of("tests/samples/rolling-v1.trace");
	struct trace_writer *writer;

	cpus[1].cache = 1;
	cr_expect_eq(trace_continue(path, &header, 0, &writer, ERROR), -EINVAL);
	expect_message("other CPUs");
	expect_rows(path, "PRAGMA user_version", "1 ");
}

static int die(void *context __attribute__((unused)))
{
	return raise(SIGKILL);
}

/* The small cache makes SQLite write pages before the commit. */
Test(versions, an_upgrade_that_is_killed_is_done_again)
{
	const char *const path = copy_of("tests/samples/rolling-v1.trace");
	sqlite3 *db;
	int status;

	if (!fork()) {
		schema_open(path, DATABASE_WRITE, &db, ERROR);
		database_run(db, "PRAGMA journal_mode = WAL; PRAGMA cache_size = 1", ERROR);
		sqlite3_commit_hook(db, die, NULL);
		_exit(schema_upgrade(db, ERROR));
	}
	wait(&status);
	cr_assert(WIFSIGNALED(status));
	expect_total(path, OLD_WEB_CPU_NS);
	carry_on(path, LATER_NS);
	expect_total(path, OLD_WEB_CPU_NS + 5000000);
	expect_new_views(path);
}

/* It is rolling-v1.trace after one carry_on(). */
Test(versions, version_2_opens_whole)
{
	const char *const path = "tests/samples/trace-v2.trace";
	const struct interval *interval;
	struct trace_reader *reader;
	const struct sample *web;

	cr_assert_eq(trace_open(path, &reader, ERROR), 0, "%s", messages());
	cr_expect_str_eq(trace_header(reader)->host_name, "one");
	cr_assert_eq(trace_seek(reader, (struct span){ LATER_NS, INT64_MAX }, ERROR), 0);
	cr_assert_eq(trace_next(reader, &interval, ERROR), 1, "%s", messages());
	web = interval->samples;
	cr_expect(interval->stolen_ns == 6000000 && web->waits[7] == 1);
	cr_expect(web->holders[0].tenant_id == 2 && web->holders[0].wait_ns == 4000000);
	cr_expect(web->caches[1].cpu_ns == 3000000 && web->devices[0].written_bytes == 8192);
	cr_expect_str_eq(web->limits[0].value, "20000 100000");
	cr_expect_str_eq(web[1].process, "postgres");
	trace_close(reader);
	expect_new_views(path);
}
