#include "user/trace/trace.h"

#include <errno.h>
#include <sqlite3.h>
#include <stdio.h>
#include <sys/stat.h>

#include "tests/support/support.h"
#include "user/base/clock.h"

#define KEEP_S 10
#define CROWD 20

static const struct trace_header header = { .host_type = "big",
					    .event_names = { "a" },
					    .event_count = 1 };

static struct trace_writer *resume(void)
{
	struct trace_writer *writer;

	cr_assert_eq(trace_continue(scratch_path("t"), &header, KEEP_S * NS_PER_S, &writer, ERROR),
		     0, "%s", messages());
	return writer;
}

/* A sample's switches are the length of its tenant's name, which tells whose it is. So is the
 * wait that its holder, the next tenant, caused. Its process has its name. */
static void append(struct trace_writer *writer, int64_t second, const struct tenant *tenants,
		   size_t count)
{
	struct vcpu vcpu = { 0 };
	struct sample samples[CROWD];
	const struct interval interval = { second * NS_PER_S, NS_PER_S, .stolen_ns = UNKNOWN,
					   .samples = samples, .sample_count = count };

	for (size_t i = 0; i < count; i++)
		samples[i] =
			(struct sample){ &tenants[i],
					 { [COUNT_SWITCHES] = strlen(tenants[i].name) },
					 .vcpus = &vcpu,
					 .vcpu_count = 1,
					 .holders = { { tenants[(i + 1) % count].id,
							strlen(tenants[(i + 1) % count].name) } },
					 .holder_count = 1,
					 .process = tenants[i].name };
	cr_assert_eq(trace_append(writer, &interval, ERROR), 0, "%s", messages());
}

/* Each interval as "SECOND:" and its tenants' " ID=NAME". */
static void expect_trace(const char *expected)
{
	char text[1000] = "";
	FILE *const stream = fmemopen(text, sizeof(text), "w");
	const struct interval *interval;
	struct trace_reader *reader;
	int result;

	cr_assert_eq(trace_open(scratch_path("t"), &reader, ERROR), 0);
	while ((result = trace_next(reader, &interval, ERROR)) == 1) {
		fprintf(stream, "%.0f:", seconds_of(interval->start_ns));
		for (size_t i = 0; i < interval->sample_count; i++) {
			const struct tenant *const tenant = interval->samples[i].tenant;
			const struct holder *const holder = interval->samples[i].holders;

			cr_expect_eq(holder->wait_ns,
				     (int64_t)strlen(interval_sample(interval, holder->tenant_id)
							     ->tenant->name));
			cr_expect_str_eq(interval->samples[i].process, tenant->name);
			cr_expect_eq(interval->samples[i].counts[COUNT_SWITCHES],
				     (int64_t)strlen(tenant->name));
			fprintf(stream, " %u=%s", tenant->id, tenant->name);
		}
		fputc(';', stream);
	}
	fclose(stream);
	trace_close(reader);
	cr_expect_eq(result, 0);
	cr_expect_str_eq(text, expected);
}

Test(retention, keeps_ids_across_a_restart)
{
	const struct tenant before[] = {
		{ 1, .name = "db", .kind = "vm", .cgroup = "/qemu-1", .uuid = "u" },
		{ 2, .name = "web", .kind = "service", .cgroup = "/web" },
	};
	const struct tenant after[] = {
		{ 1, .name = "other", .kind = "service", .cgroup = "/other" },
		{ 2, .name = "web", .kind = "service", .cgroup = "/web" },
		{ 3, .name = "web", .kind = "service",
		  .cgroup = "/web" }, /* Removed and made again. */
		{ 4, .name = "db", .kind = "vm", .cgroup = "/qemu-2", .uuid = "u" },
	};
	struct trace_writer *writer = resume();

	append(writer, 0, before, 2);
	cr_assert_eq(trace_finish(writer, ERROR), 0);
	writer = resume();
	append(writer, 1, after, 4);
	append(writer, 2, after + 3, 1);
	append(writer, 3, after, 1);
	expect_trace("0: 1=db 2=web;1: 1=db 2=web 3=other 4=web;2: 1=db;3: 3=other;");
	cr_assert_eq(trace_finish(writer, ERROR), 0);
}

Test(retention, drops_what_is_too_old_or_from_a_wrong_clock)
{
	struct trace_writer *const writer = resume();

	append(writer, 5000, NULL, 0);
	for (int second = 0; second <= 20; second += 4)
		append(writer, second, NULL, 0);
	expect_trace("12:;16:;20:;");
	cr_assert_eq(trace_finish(writer, ERROR), 0);
}

/* All tenants but the first live for one interval. Returns the file's size. */
static off_t churn(int first_second, int seconds)
{
	struct trace_writer *const writer = resume();
	struct tenant tenants[CROWD] = { { 1, .name = "steady", .kind = "other" } };
	char names[CROWD][32];
	struct stat status;

	for (int second = 0; second < seconds; second++) {
		for (int i = 1; i < CROWD; i++) {
			snprintf(names[i], sizeof(names[i]), "job-%05d-%d", first_second + second,
				 i);
			tenants[i] = (struct tenant){ 1 + second * CROWD + i, .name = names[i],
						      .kind = "other" };
		}
		append(writer, first_second + second, tenants, CROWD);
	}
	cr_assert_eq(trace_finish(writer, ERROR), 0);
	cr_assert_eq(stat(scratch_path("t"), &status), 0);
	return status.st_size;
}

Test(retention, stops_growing_though_tenants_come_and_go)
{
	const off_t early = churn(0, 150), late = churn(150, 450);
	const struct interval *interval;
	struct trace_reader *reader;

	cr_expect_lt(late, early * 1.2, "%jd bytes, then %jd", (intmax_t)early, (intmax_t)late);
	cr_assert_eq(trace_open(scratch_path("t"), &reader, ERROR), 0);
	for (int i = 0; i < KEEP_S; i++) {
		cr_assert_eq(trace_next(reader, &interval, ERROR), 1);
		cr_assert_eq(interval->sample_count, CROWD);
		cr_expect_eq(interval->samples[0].tenant->id, 1);
	}
	cr_expect_eq(trace_next(reader, &interval, ERROR), 0);
	trace_close(reader);
}

Test(retention, refuses_another_header)
{
	struct trace_writer *writer = resume();
	struct trace_header other = header;

	append(writer, 0, NULL, 0);
	cr_assert_eq(trace_finish(writer, ERROR), 0);
	other.event_names[0] = "b";
	cr_expect_eq(trace_continue(scratch_path("t"), &other, 1, &writer, ERROR), -EINVAL);
	expect_message("other events");
	other.metric = METRIC_CPI;
	cr_expect_eq(trace_continue(scratch_path("t"), &other, 1, &writer, ERROR), -EINVAL);
	expect_message("another metric");
	expect_trace("0:;");
}

Test(retention, leaves_a_recording_alone)
{
	struct trace_writer *writer;

	cr_assert_eq(trace_create(scratch_path("t"), &header, false, &writer, ERROR), 0);
	append(writer, 0, NULL, 0);
	cr_assert_eq(trace_finish(writer, ERROR), 0);
	cr_expect_eq(trace_continue(scratch_path("t"), &header, 1, &writer, ERROR), -EEXIST);
	expect_message("not a rolling trace");
	expect_trace("0:;");
}

Test(retention, has_one_writer_at_a_time)
{
	struct trace_writer *writer = resume(), *second;

	cr_expect_eq(trace_continue(scratch_path("t"), &header, 1, &second, ERROR), -EBUSY);
	cr_expect_eq(trace_create(scratch_path("t"), &header, true, &second, ERROR), -EBUSY);
	expect_message("another cotenant is writing");
	append(writer, 0, NULL, 0);
	cr_assert_eq(trace_finish(writer, ERROR), 0);
	expect_trace("0:;");
}

#define HOUR_S 3600

static void roll_at_hours(int keep_hours, const int *hours, size_t count)
{
	struct trace_writer *writer;

	cr_assert_eq(trace_continue(scratch_path("t"), &header, keep_hours * NS_PER_S * HOUR_S,
				    &writer, ERROR),
		     0);
	for (size_t i = 0; i < count; i++)
		append(writer, hours[i] * HOUR_S, NULL, 0);
	cr_assert_eq(trace_finish(writer, ERROR), 0);
}

Test(retention, keeps_its_retention_until_it_gets_another)
{
	roll_at_hours(720, (int[]){ 0, 10 }, 2);
	roll_at_hours(0, (int[]){ 700 }, 1);
	expect_trace("0:;36000:;2520000:;");
	roll_at_hours(0, (int[]){ 725 }, 1);
	expect_trace("36000:;2520000:;2610000:;");
	roll_at_hours(30, (int[]){ 726 }, 1);
	roll_at_hours(0, (int[]){ 731 }, 1);
	expect_trace("2610000:;2613600:;2631600:;");
}

Test(retention, without_a_stated_retention_keeps_as_much_as_it_holds)
{
	sqlite3 *db;

	roll_at_hours(720, (int[]){ 0, 10, 100 }, 3);
	sqlite3_open(scratch_path("t"), &db);
	cr_assert_eq(sqlite3_exec(db, "DELETE FROM property WHERE key = 'keep_seconds'", NULL, NULL,
				  NULL),
		     0);
	sqlite3_close(db);
	roll_at_hours(0, (int[]){ 101 }, 1);
	expect_trace("36000:;360000:;363600:;");
}

Test(retention, keeps_two_days_at_first)
{
	roll_at_hours(0, (int[]){ 0, 2, 49 }, 3);
	expect_trace("7200:;176400:;");
}
