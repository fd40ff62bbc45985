#include "user/trace/trace.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sqlite3.h>
#include <stdlib.h>
#include <sys/sendfile.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/support/support.h"
#include "user/base/memory.h"
#include "user/trace/summary.h"

#define TENANTS 5

static struct tenant tenants[TENANTS] = {
	{ .id = 1, .name = "web", .kind = "vm", .cgroup = "/machine.slice/web" },
	{ .id = 2, .name = "web", .kind = "service", .cgroup = "/web.service" },
	{ .id = 7, .name = "'; DROP TABLE sample; --", .kind = "other" },
	{ .id = 8, .name = "\xff\x1b[2J", .kind = "other" },
	{ .id = 4000000000, .name = "last", .kind = "other" },
};

static struct cpu_place cpus[] = { { 0, 0, 0, 0 }, { 1, 0, 0, 1 }, { 62, -1, -1, -1 } };
static const struct trace_header header = { .metric = METRIC_CPI,
					    .host_name = "it's",
					    .cpus = cpus,
					    .cpu_count = COUNT_OF(cpus),
					    .event_names = { "a", "b", "c", "d", "e", "it's" },
					    .event_count = EXTRA_EVENTS_MAX };
static struct vcpu vcpus[] = { { 0, 1, 2, 3, 4 },
			       { 3, 5, 6, UNKNOWN, UNKNOWN },
			       { 4, 7, 8, 9, 10 } };

static struct limit limits[] = { { "/a.slice", "cpu.max", "20000 100000" },
				 { "/\"\\\xff\x01\xc3\xa9", "io.max", "8:0 rbps=1\n8:16 wbps=2" },
				 { "/", "memory.max", "" } };

/* Of any width, from UNKNOWN to INT64_MAX. */
static int64_t random_count(uint64_t *seed)
{
	const uint64_t bits = draw(seed, 1ul << 32) << 31 ^ draw(seed, 1ul << 32);

	return draw(seed, 20) ? (int64_t)(bits >> draw(seed, 64)) - 1 : INT64_MAX;
}

static void draw_details(uint64_t *seed, const struct interval *interval, size_t position)
{
	static const char *const processes[] = { NULL, NULL, "make", "", "\"]\\\xfe\n" };
	static struct cache_time caches[TENANTS][3];
	static struct device_io devices[TENANTS][2];
	struct sample *const sample = &interval->samples[position];
	int64_t cpu_ns = 0;

	for (size_t i = 0; i < WAIT_BUCKETS; i++)
		sample->waits[i] = draw(seed, 4) ? 0 : draw(seed, 1ul << draw(seed, 40));
	sample->holder_count = draw(seed, HOLDERS_MAX + 1);
	for (size_t i = 0; i < sample->holder_count; i++)
		sample->holders[i] = (struct holder){
			interval->samples[draw(seed, interval->sample_count)].tenant->id,
			draw(seed, 1ul << draw(seed, 40))
		};
	sample->caches = caches[position];
	sample->cache_count = draw(seed, 4);
	for (size_t i = 0; i < sample->cache_count; i++) {
		sample->caches[i].cache = (int)(20 * i + draw(seed, 20)) - 1;
		cpu_ns += sample->caches[i].cpu_ns = draw(seed, 1ul << draw(seed, 40));
	}
	if (draw(seed, 2))
		sample->counts[COUNT_CPU_NS] = cpu_ns;
	sample->devices = devices[position];
	sample->device_count = draw(seed, 3);
	for (size_t i = 0; i < sample->device_count; i++) {
		struct device_io *const device = &sample->devices[i];

		sprintf(device->name, i ? "sd%029d" : "dm-%d", (int)draw(seed, 3));
		device->read_bytes = random_count(seed);
		device->written_bytes = random_count(seed);
		device->requests = random_count(seed);
	}
	sample->limits = limits + draw(seed, 2);
	sample->limit_count = draw(seed, 3);
	sample->process = processes[draw(seed, COUNT_OF(processes))];
}

static const struct interval *random_interval(uint64_t *seed)
{
	static struct sample samples[TENANTS];
	static struct interval interval;

	interval = (struct interval){ .start_ns = draw(seed, 1ul << 40),
				      .duration_ns = draw(seed, 1ul << 32),
				      .lost_ns = draw(seed, 3) - 1,
				      .phase = draw(seed, 2) ? "alone" : NULL,
				      .samples = samples };
	for (size_t t = 0; t < TENANTS; t++) {
		if (draw(seed, 3) == 0)
			continue;
		samples[interval.sample_count] =
			(struct sample){ .tenant = &tenants[t], .vcpus = vcpus + t % 2 };
		samples[interval.sample_count].vcpu_count = draw(seed, 3);
		samples[interval.sample_count].counted = draw(seed, 5) / 4.0;
		samples[interval.sample_count].places = draw(seed, 1ul << 39) << 24;
		for (size_t i = 0; i < COUNT_KINDS; i++)
			samples[interval.sample_count].counts[i] =
				draw(seed, 1ul << draw(seed, 40)) - 1;
		interval.sample_count++;
	}
	interval.stolen_ns = random_count(seed);
	for (size_t i = 0; i < interval.sample_count; i++)
		draw_details(seed, &interval, i);
	return &interval;
}

static struct trace_writer *write_random(const char *path, int count)
{
	struct trace_writer *writer;
	uint64_t seed = 1;

	cr_assert_eq(trace_create(path, &header, false, &writer, ERROR), 0);
	while (count--)
		cr_assert_eq(trace_append(writer, random_interval(&seed), ERROR), 0);
	return writer;
}

static void expect_same_details(const struct sample *got, const struct sample *want)
{
	cr_assert(got->places == want->places && got->counted == want->counted);
	cr_assert_eq(got->vcpu_count, want->vcpu_count);
	for (size_t i = 0; i < got->vcpu_count; i++) {
		const struct vcpu *a = &got->vcpus[i], *b = &want->vcpus[i];

		cr_assert(a->number == b->number && a->cpu_ns == b->cpu_ns &&
			  a->wait_ns == b->wait_ns && a->cycles == b->cycles &&
			  a->instructions == b->instructions);
	}
}

/* One assertion for all its lists, as each costs Criterion a message. */
static char *lists_text(const struct sample *sample)
{
	char *text;
	size_t size;
	FILE *const stream = xmemstream(&text, &size);

	for (size_t i = 0; i < WAIT_BUCKETS; i++)
		fprintf(stream, "%lu ", sample->waits[i]);
	for (size_t i = 0; i < sample->holder_count; i++)
		fprintf(stream, "h%u=%ld ", sample->holders[i].tenant_id,
			sample->holders[i].wait_ns);
	for (size_t i = 0; i < sample->cache_count; i++)
		fprintf(stream, "c%d=%ld ", sample->caches[i].cache, sample->caches[i].cpu_ns);
	for (size_t i = 0; i < sample->device_count; i++)
		fprintf(stream, "%s=%ld,%ld,%ld ", sample->devices[i].name,
			sample->devices[i].read_bytes, sample->devices[i].written_bytes,
			sample->devices[i].requests);
	for (size_t i = 0; i < sample->limit_count; i++)
		fprintf(stream, "%s|%s|%s ", sample->limits[i].cgroup, sample->limits[i].file,
			sample->limits[i].value);
	fputs(sample->process ?: "none", stream);
	fclose(stream);
	return text;
}

static void expect_same_lists(const struct sample *got, const struct sample *want)
{
	char *const got_text = lists_text(got), *const want_text = lists_text(want);

	cr_assert_str_eq(got_text, want_text);
	free(got_text);
	free(want_text);
}

static void expect_same(const struct interval *got, const struct interval *want)
{
	cr_assert(got->start_ns == want->start_ns && got->duration_ns == want->duration_ns &&
		  got->lost_ns == want->lost_ns && got->stolen_ns == want->stolen_ns &&
		  !got->phase == !want->phase);
	cr_assert_eq(got->sample_count, want->sample_count);
	for (size_t i = 0; i < got->sample_count; i++) {
		cr_assert_eq(got->samples[i].tenant->id, want->samples[i].tenant->id);
		cr_assert(!memcmp(got->samples[i].counts, want->samples[i].counts,
				  sizeof(got->samples[i].counts)));
		expect_same_details(&got->samples[i], &want->samples[i]);
		expect_same_lists(&got->samples[i], &want->samples[i]);
	}
}

static void expect_same_host(const struct trace_header *got)
{
	cr_assert_str_eq(got->host_name, header.host_name);
	cr_assert_eq(got->cpu_count, COUNT_OF(cpus));
	cr_assert(!memcmp(got->cpus, cpus, sizeof(cpus)));
}

static void expect_random(const char *path, int count)
{
	struct trace_reader *reader;
	const struct interval *got;
	uint64_t seed = 1;

	cr_assert_eq(trace_open(path, &reader, ERROR), 0, "%s", messages());
	cr_expect_eq(trace_header(reader)->metric, METRIC_CPI);
	expect_same_host(trace_header(reader));
	while (count--) {
		const struct interval *want = random_interval(&seed);

		cr_assert_eq(trace_next(reader, &got, ERROR), 1);
		expect_same(got, want);
		for (size_t i = 0; i < got->sample_count; i++)
			cr_assert_str_eq(got->samples[i].tenant->name,
					 want->samples[i].tenant->name);
	}
	cr_expect_eq(trace_next(reader, &got, ERROR), 0);
	trace_close(reader);
}

Test(trace, gives_back_what_was_written_from_one_file)
{
	cr_assert_eq(trace_finish(write_random(scratch_path("t"), 200), ERROR), 0);
	cr_expect_neq(access(scratch_path("t-wal"), F_OK), 0);
	expect_random(scratch_path("t"), 200);
	cr_expect_neq(access(scratch_path("t-shm"), F_OK), 0);
}

Test(trace, can_be_read_while_it_is_written)
{
	struct trace_writer *writer = write_random(scratch_path("t"), 10);

	expect_random(scratch_path("t"), 10);
	cr_expect_eq(trace_finish(writer, ERROR), 0);
}

Test(trace, keeps_every_interval_when_its_writer_is_killed)
{
	const char *path = scratch_path("t");
	const pid_t pid = fork();

	if (!pid) {
		write_random(path, 25);
		raise(SIGKILL);
	}
	waitpid(pid, NULL, 0);
	expect_random(path, 25);
}

Test(trace, replaces_a_file_only_when_told_to)
{
	struct trace_writer *writer;

	cr_assert_eq(trace_finish(write_random(scratch_path("t"), 3), ERROR), 0);
	cr_expect_eq(trace_create(scratch_path("t"), &header, false, &writer, ERROR), -EEXIST);
	expect_message("--force");
	expect_random(scratch_path("t"), 3);
	cr_assert_eq(trace_create(scratch_path("t"), &header, true, &writer, ERROR), 0);
	cr_assert_eq(trace_finish(writer, ERROR), 0);
	expect_random(scratch_path("t"), 3);
	cr_assert_eq(trace_create(scratch_path("t"), &header, true, &writer, ERROR), 0);
	for (uint64_t seed = 1, count = 1; count <= 2; count++) {
		cr_assert_eq(trace_append(writer, random_interval(&seed), ERROR), 0);
		expect_random(scratch_path("t"), count);
	}
	cr_assert_eq(trace_finish(writer, ERROR), 0);
	expect_random(scratch_path("t"), 2);
}

static void copy_file(const char *from, const char *to)
{
	const int in = open(from, O_RDONLY), out = creat(to, 0600);

	cr_assert_gt(sendfile(out, in, NULL, INT32_MAX), 0);
	close(in);
	close(out);
}

/* 1,500 intervals are past the first checkpoints, so the file alone holds some of them. */
Test(trace, without_its_log_is_refused_and_with_it_or_merged_is_whole)
{
	for (int count = 5; count <= 1500; count *= 300) {
		const char *const path = scratch_path("t"), *const copy = scratch_path("copy");
		struct trace_reader *reader;
		sqlite3 *db;

		remove(path);
		if (!fork()) {
			write_random(path, count);
			raise(SIGKILL);
		}
		wait(NULL);
		copy_file(path, copy);
		cr_expect_eq(trace_open(copy, &reader, ERROR), -ENODATA);
		expect_message("without the -wal file");
		copy_file(scratch_path("t-wal"), scratch_path("copy-wal"));
		expect_random(copy, count);
		sqlite3_open(copy, &db); /* As the sqlite3 shell does: closing merges the log. */
		cr_assert_eq(sqlite3_exec(db, "SELECT * FROM tenants", NULL, NULL, NULL), 0);
		sqlite3_close(db);
		cr_expect_neq(access(scratch_path("copy-wal"), F_OK), 0);
		expect_random(copy, count);
	}
}

Test(trace, names_damage)
{
	struct trace_reader *reader;
	struct interval total;
	sqlite3 *db;

	cr_assert_eq(trace_finish(write_random(scratch_path("t"), 20), ERROR), 0);
	sqlite3_open(scratch_path("t"), &db);
	cr_assert_eq(sqlite3_exec(db, "DELETE FROM tenant WHERE id = 7", NULL, NULL, NULL), 0);
	sqlite3_close(db);
	cr_assert_eq(trace_open(scratch_path("t"), &reader, ERROR), 0);
	cr_expect_eq(summary_read(reader, &total, ERROR), -EBADMSG);
	expect_message("damaged (a sample has no tenant, in interval");
	summary_release(&total);
	trace_close(reader);
}

Test(trace, a_number_out_of_range_is_damage)
{
	static const char *const damages[][2] = {
		{ "UPDATE tenant SET id = id + (1 << 32) WHERE id = 7", "a tenant has no id" },
		{ "UPDATE interval SET duration_ns = ~(1 << 63) WHERE id = 2",
		  "no time, in interval 2" },
		{ "UPDATE vcpu_sample SET vcpu = vcpu + (1 << 32)", "a vCPU has no number" },
		{ "UPDATE interval SET stolen_ns = 12345", "a wrong checksum" },
		{ "UPDATE sample SET refaults = NULL", "a wrong checksum" },
		{ "UPDATE sample SET buckets = NULL", "a wrong checksum" },
		{ "UPDATE sample SET buckets = x'101120'", "a wait has no bucket" },
		{ "UPDATE sample SET holders = x'0042'", "a holder has no sample" },
		{ "UPDATE sample SET holders = x'00222222222222222222'", "holders is wrong" },
		{ "UPDATE name_list SET names = replace(names, 'dm', 'md')",
		  "a device has no name" },
		{ "UPDATE name_list SET names = replace(names, 'max', 'min')",
		  "limits are missing" },
		{ "UPDATE cpu SET node = 0", "the host's name and CPUs" },
		{ "UPDATE property SET value = 'x' WHERE key = 'host_name'", "the host's name" },
	};

	for (size_t i = 0; i < COUNT_OF(damages); i++) {
		struct trace_reader *reader = NULL;
		struct interval total = { 0 };
		sqlite3 *db;

		remove(scratch_path("t"));
		cr_assert_eq(trace_finish(write_random(scratch_path("t"), 5), ERROR), 0);
		sqlite3_open(scratch_path("t"), &db);
		cr_assert_eq(sqlite3_exec(db, damages[i][0], NULL, NULL, NULL), 0);
		sqlite3_close(db);
		cr_expect_eq(trace_open(scratch_path("t"), &reader, ERROR)
				     ?: summary_read(reader, &total, ERROR),
			     -EBADMSG);
		expect_message(damages[i][1]);
		summary_release(&total);
		trace_close(reader);
	}
}

/* Returns 0 if the trace gives all that write_random() wrote, or the error that stopped it. */
static int read_or_refuse(const char *path, int count)
{
	struct trace_reader *reader;
	const struct interval *got;
	uint64_t seed = 1;
	int result = trace_open(path, &reader, ERROR);

	if (result)
		return result;
	expect_same_host(trace_header(reader));
	for (; (result = trace_next(reader, &got, ERROR)) == 1; count--)
		expect_same(got, random_interval(&seed));
	cr_assert(result || !count, "%d intervals went missing unnoticed", count);
	trace_close(reader);
	return result;
}

Test(trace, never_reads_damage_as_a_count)
{
	const char *const path = scratch_path("t"), *const copy = scratch_path("copy");
	static unsigned char whole[1 << 18], bytes[sizeof(whole)];
	const int rounds = 300;
	int fd, refusals = 0;
	uint64_t seed = 2;
	ssize_t size;

	cr_assert_eq(trace_finish(write_random(path, 60), ERROR), 0);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	size = read(fd, whole, sizeof(whole));
	close(fd);
	cr_assert(size > 0 && size < (ssize_t)sizeof(whole));
	fd = open(copy, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
	for (int round = 0; round < rounds; round++) {
		const size_t at = draw(&seed, size - 512);
		const size_t length = round % 10 ? (size_t)size : at;

		memcpy(bytes, whole, size);
		if (round % 3)
			bytes[at] ^= 1 << draw(&seed, 8);
		else
			memset(&bytes[at], 0, 512);
		cr_assert(pwrite(fd, bytes, length, 0) == (ssize_t)length &&
			  !ftruncate(fd, length));
		refusals += read_or_refuse(copy, 60) < 0;
	}
	close(fd);
	cr_expect_gt(refusals, rounds / 4);
	expect_message("copy: the file is damaged (a wrong checksum, in interval");
}

struct sums {
	double rows, first, second;
};

static void add_to(struct sums *sums, double first, double second)
{
	*sums = (struct sums){ sums->rows + 1, sums->first + first, sums->second + second };
}

static void expect_sums(sqlite3 *db, const char *view, const char *first, const char *second,
			struct sums want)
{
	char *const sql =
		xasprintf("SELECT count(*), total(%s), total(%s) FROM %s", first, second, view);
	sqlite3_stmt *row;

	cr_assert_eq(sqlite3_prepare_v2(db, sql, -1, &row, NULL), 0, "%s", sqlite3_errmsg(db));
	cr_assert_eq(sqlite3_step(row), SQLITE_ROW, "%s", sqlite3_errmsg(db));
	cr_expect_eq(sqlite3_column_double(row, 0), want.rows, "%s", sql);
	cr_expect_float_eq(sqlite3_column_double(row, 1), want.first, 1e-11 * want.first, "%s",
			   sql);
	cr_expect_float_eq(sqlite3_column_double(row, 2), want.second, 1e-11 * want.second, "%s",
			   sql);
	sqlite3_finalize(row);
	free(sql);
}

Test(trace, its_views_add_up_to_what_was_written)
{
	struct sums buckets = { 0 }, holders = { 0 }, caches = { 0 }, devices = { 0 }, set = { 0 };
	uint64_t seed = 1;
	sqlite3 *db;

	cr_assert_eq(trace_finish(write_random(scratch_path("t"), 40), ERROR), 0);
	for (int count = 0; count < 40; count++) {
		const struct interval *const interval = random_interval(&seed);

		for (size_t t = 0; t < interval->sample_count; t++) {
			const struct sample *const s = &interval->samples[t];

			for (size_t i = 0; i < WAIT_BUCKETS; i++)
				if (s->waits[i])
					add_to(&buckets, s->waits[i],
					       i ? wait_bounds_ns[i - 1] / 1e9 : 0);
			for (size_t i = 0; i < s->holder_count; i++)
				add_to(&holders, s->holders[i].tenant_id,
				       s->holders[i].wait_ns / 1e9);
			for (size_t i = 0; i < s->cache_count; i++)
				add_to(&caches, s->caches[i].cache + 1, s->caches[i].cpu_ns / 1e9);
			for (size_t i = 0; i < s->device_count; i++)
				add_to(&devices, strlen(s->devices[i].name),
				       s->devices[i].requests == UNKNOWN ? 0
									 : s->devices[i].requests);
			for (size_t i = 0; i < s->limit_count; i++)
				add_to(&set, strlen(s->limits[i].file), strlen(s->limits[i].value));
		}
	}
	sqlite3_open(scratch_path("t"), &db);
	expect_sums(db, "wait_buckets", "waits", "above_seconds", buckets);
	expect_sums(db, "waits WHERE holder NOT NULL", "holder_id", "wait_seconds", holders);
	expect_sums(db, "caches", "cache + 1", "cpu_seconds", caches);
	expect_sums(db, "devices", "length(device)", "io_requests", devices);
	expect_sums(db, "limits", "length(file)", "length(value)", set);
	sqlite3_close(db);
}
