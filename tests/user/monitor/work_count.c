#include "user/monitor/work_count.h"

#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/support/support.h"
#include "user/base/path.h"

static struct work_count *count;

/* Opens a count that another process raises meanwhile, though never to 100,000. */
static void open_count(void)
{
	pid_t tenant;

	scratch_file("web.count", "");
	tenant = fork();
	cr_assert_geq(tenant, 0);
	if (!tenant) {
		FILE *file = fopen(scratch_path("web.count"), "ae");

		prctl(PR_SET_PDEATHSIG, SIGKILL);
		for (int total = 0; file && total < 100000; total++) {
			dprintf(fileno(file), "%d\n", total);
			usleep(1000);
		}
		_exit(0);
	}
	cr_expect_eq(work_count_open(&(struct work_source){ .file = scratch_path("{}.count") },
				     "web", &count, ERROR),
		     0);
	kill(tenant, SIGKILL);
	waitpid(tenant, NULL, 0);
}

static void close_count(void)
{
	work_count_close(count);
}

TestSuite(work_count, .init = open_count, .fini = close_count);

static int64_t read_as(const char *text)
{
	int64_t total;

	scratch_file("web.count", text);
	return work_count_read(count, &total, ERROR) ? -1 : total;
}

Test(work_count, the_last_whole_line_counts)
{
	cr_expect_eq(read_as("100000"), 100000);
	cr_expect_eq(read_as(" 100001 \r\n\r\n"), 100001);
	cr_expect_eq(read_as("5\n100002\n10"), 100002);
	cr_expect_eq(read_as(""), 100002, "it is being rewritten");
	cr_expect_eq(read_as("\xef\xbb\xbf"
			     "100003.0\n"),
		     100003);
	cr_expect_eq(read_as("1.5e+06\n"), 1500000);
}

Test(work_count, anything_else_is_refused)
{
	cr_expect_eq(read_as("200000\n"), 200000);
	cr_expect_eq(read_as("199999\n"), -1, "it fell");
	cr_expect_eq(read_as("200001.5\n"), -1);
	cr_expect_eq(read_as("300000.000\n"), -1);
	cr_expect_eq(read_as("300,000\n"), -1);
	cr_expect_eq(read_as("requests 300000\n"), -1);
	cr_expect_eq(read_as("nan\n"), -1);
	cr_expect_eq(read_as("1e300\n"), -1);
}

Test(work_count, a_tenant_cannot_block_the_reader_or_lead_it_elsewhere)
{
	const struct work_source source = { .file = scratch_path("{}") };
	const char *const path = scratch_path("web.count");
	struct work_count *other = NULL;
	int64_t total;

	cr_assert_eq(truncate(path, INT64_C(1) << 36), 0);
	cr_expect_eq(work_count_read(count, &total, ERROR), -EINVAL);
	cr_assert(!unlink(path) && !mkfifo(path, 0600));
	cr_expect_eq(work_count_read(count, &total, ERROR), -EINVAL);
	cr_expect_eq(work_count_open(&source, "a/../../b", &other, ERROR), -EINVAL);
	expect_message("would lead out of the folder");
	work_count_close(other);

	needs_root();
	cr_assert(!unlink(path) && !symlink(scratch_file("secret", "200000"), path));
	cr_assert_eq(lchown(path, 4321, 4321), 0);
	cr_expect_eq(work_count_read(count, &total, ERROR), -EPLANTED);
}
