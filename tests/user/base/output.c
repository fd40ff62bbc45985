#include "user/base/output.h"

#include <errno.h>
#include <glob.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/support/support.h"
#include "user/base/file.h"

static void expect_only_file(const char *path, const char *content)
{
	char *const text = file_text("%s", path);
	glob_t temporaries;

	cr_expect_str_eq(text, content);
	cr_expect_eq(glob(scratch_path("out.*"), 0, NULL, &temporaries), GLOB_NOMATCH);
	globfree(&temporaries);
	free(text);
}

Test(output, a_file_is_replaced_and_keeps_its_mode)
{
	const char *const path = scratch_file("out", "old");
	struct output output;
	struct stat status;

	cr_assert_eq(chmod(path, 0640), 0);
	cr_assert_eq(output_open(TO(path), &output, ERROR), 0);
	fputs("new", output.stream);
	cr_expect_eq(output_close(&output, 0, ERROR), 0);
	expect_only_file(path, "new");
	cr_assert_eq(stat(path, &status), 0);
	cr_expect_eq(status.st_mode & 0777, 0640);
}

Test(output, a_link_stays_a_link)
{
	const char *const path = scratch_path("out"), *const link = scratch_path("link");
	struct output output;

	cr_assert_eq(symlink(path, link), 0);
	cr_expect_eq(output_open(TO(link), &output, ERROR), -ENOENT);
	scratch_file("out", "old");
	cr_assert_eq(output_open(TO(link), &output, ERROR), 0);
	fputs("new", output.stream);
	cr_expect_eq(output_close(&output, 0, ERROR), 0);
	expect_only_file(path, "new");
}

Test(output, a_failed_command_leaves_the_old_file)
{
	const char *const path = scratch_file("out", "old");
	struct output output;

	cr_assert_eq(output_open(TO(path), &output, ERROR), 0);
	fputs("half", output.stream);
	cr_expect_eq(output_close(&output, -EINVAL, ERROR), -EINVAL);
	expect_only_file(path, "old");
}

Test(output, a_failed_write_leaves_the_old_file)
{
	const char *const path = scratch_file("out", "old");
	struct output output;

	signal(SIGXFSZ, SIG_IGN);
	cr_assert_eq(setrlimit(RLIMIT_FSIZE, &(struct rlimit){ 4096, 4096 }), 0);
	cr_assert_eq(output_open(TO(path), &output, ERROR), 0);
	fprintf(output.stream, "%9000s", "x");
	cr_expect_lt(output_close(&output, 0, ERROR), 0);
	expect_message("nothing was replaced");
	expect_only_file(path, "old");
}

Test(output, a_missing_folder_is_named)
{
	struct output output;

	cr_expect_eq(output_open(TO(scratch_path("absent/out")), &output, ERROR), -ENOENT);
	expect_message("absent/out: No such file");
}
