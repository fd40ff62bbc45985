#include "user/base/database.h"

#include <errno.h>
#include <unistd.h>

#include "tests/support/support.h"

static const struct database_format notes = {
	"notebook", 1234, 2, "CREATE TABLE notes (text); INSERT INTO notes VALUES ('first')"
};

static int try_open(const char *path, const struct database_format *format,
		    enum database_access access)
{
	sqlite3 *db = NULL;
	const int err = database_open(path, format, access, &db, ERROR);

	sqlite3_close(db);
	return err;
}

Test(database, the_schema_is_made_once)
{
	const char *const path = scratch_path("db");
	sqlite3_stmt *select;
	sqlite3 *db;

	cr_assert_eq(try_open(path, &notes, DATABASE_WRITE), 0);
	cr_assert_eq(try_open(path, &notes, DATABASE_WRITE), 0);
	cr_assert_eq(database_open(path, &notes, DATABASE_READ, &db, ERROR), 0);
	cr_assert_eq(database_prepare(db, "SELECT text FROM notes", &select, ERROR), 0);
	cr_assert_eq(database_step(select, ERROR), 1);
	cr_expect_str_eq(database_text(select, 0), "first");
	cr_expect_eq(database_step(select, ERROR), 0);
	cr_expect_eq(database_run(db, "DELETE FROM notes", ERROR), -EACCES);
	sqlite3_finalize(select);
	sqlite3_close(db);
}

Test(database, other_formats_and_newer_versions_are_refused)
{
	const struct database_format other = { "diary", 99, 2, "" },
				     old = { "notebook", 1234, 1, "" };
	const char *const path = scratch_path("db");

	cr_assert_eq(try_open(path, &notes, DATABASE_WRITE), 0);
	cr_expect_eq(try_open(path, &other, DATABASE_WRITE), -EMEDIUMTYPE);
	expect_message("not a cotenant diary");
	cr_expect_eq(try_open(path, &old, DATABASE_READ), -ENOTSUP);
	expect_message("format version 2, and this program reads up to 1");
	cr_expect_eq(try_open(scratch_file("csv", "a,b\n1,2\n"), &notes, DATABASE_WRITE),
		     -EMEDIUMTYPE);
	cr_expect_eq(try_open(scratch_file("empty", ""), &notes, DATABASE_READ), -EMEDIUMTYPE);
}

Test(database, reading_makes_no_file)
{
	const char *const path = scratch_path("absent");

	cr_expect_eq(try_open(path, &notes, DATABASE_READ), -ENOENT);
	cr_expect_neq(access(path, F_OK), 0);
}

Test(database, a_truncated_file_is_called_damaged)
{
	const char *const path = scratch_path("db");

	cr_assert_eq(try_open(path, &notes, DATABASE_WRITE), 0);
	cr_assert_eq(truncate(path, 200), 0);
	cr_expect_eq(try_open(path, &notes, DATABASE_READ), -EBADMSG);
	expect_message("damaged");
}
