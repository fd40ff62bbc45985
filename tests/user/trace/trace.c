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

static const struct trace_header header = { .metric = METRIC_CPI,
					    .event_names = { "a", "b", "c", "d", "e", "it's" },
					    .event_count = EXTRA_EVENTS_MAX };
static struct vcpu vcpus[] = { { 0, 1, 2, 3, 4 },
			       { 3, 5, 6, UNKNOWN, UNKNOWN },
			       { 4, 7, 8, 9, 10 } };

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

static void expect_same(const struct interval *got, const struct interval *want)
{
	cr_assert(got->start_ns == want->start_ns && got->duration_ns == want->duration_ns &&
		  got->lost_ns == want->lost_ns && !got->phase == !want->phase);
	cr_assert_eq(got->sample_count, want->sample_count);
	for (size_t i = 0; i < got->sample_count; i++) {
		cr_assert_eq(got->samples[i].tenant->id, want->samples[i].tenant->id);
		cr_assert(!memcmp(got->samples[i].counts, want->samples[i].counts,
				  sizeof(got->samples[i].counts)));
		expect_same_details(&got->samples[i], &want->samples[i]);
	}
}

static void expect_random(const char *path, int count)
{
	struct trace_reader *reader;
	const struct interval *got;
	uint64_t seed = 1;

	cr_assert_eq(trace_open(path, &reader, ERROR), 0, "%s", messages());
	cr_expect_eq(trace_header(reader)->metric, METRIC_CPI);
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
	for (; (result = trace_next(reader, &got, ERROR)) == 1; count--)
		expect_same(got, random_interval(&seed));
	cr_assert(result || !count, "%d intervals went missing unnoticed", count);
	trace_close(reader);
	return result;
}

Test(trace, never_reads_damage_as_a_count)
{
	const char *const path = scratch_path("t"), *const copy = scratch_path("copy");
	static unsigned char whole[1 << 17], bytes[sizeof(whole)];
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
