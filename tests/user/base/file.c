#include "user/base/file.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "tests/support/support.h"

static void expect_text(const char *content)
{
	char *const text = file_text("%s", scratch_file("f", content));

	cr_expect_str_eq(text, content);
	free(text);
}

Test(file, the_whole_text_is_read)
{
	expect_text("two\nlines\n");
	expect_text("");
}

Test(file, errno_tells_why_there_is_none)
{
	const char *const folder = scratch_path(".");

	cr_expect_null(file_text("%s/absent-%d", folder, 1));
	cr_expect_eq(errno, ENOENT);
	cr_expect_null(file_text("%s", folder));
	cr_expect_eq(errno, EISDIR);
	cr_expect_null(file_text("%9000s", "x"));
	cr_expect_eq(errno, ENAMETOOLONG);
	cr_assert_eq(truncate(scratch_file("huge", "text"), (64 << 20) + 1), 0);
	cr_expect_null(file_text("%s/huge", folder));
	cr_expect_eq(errno, EFBIG);
}
