#include "user/base/path.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "tests/support/support.h"
#include "user/base/database.h"
#include "user/base/memory.h"
#include "user/base/output.h"

#define INVOKER 1234
#define STRANGER 4321

static const struct database_format notes = { "notebook", 1234, 1, "CREATE TABLE notes (text)" };

static void under_sudo(void)
{
	needs_root();
	setenv("SUDO_UID", "1234", 1);
	setenv("SUDO_GID", "1234", 1);
}

static const char *owned(const char *path, uid_t owner)
{
	cr_assert_eq(lchown(path, owner, owner), 0);
	return path;
}

static const char *make_link(const char *name, const char *target, uid_t owner)
{
	cr_assert_eq(symlink(target, scratch_path(name)), 0);
	return owned(scratch_path(name), owner);
}

static const char *make_folder(const char *name, uid_t owner)
{
	cr_assert_eq(mkdir(scratch_path(name), 0755), 0);
	return owned(scratch_path(name), owner);
}

static int try_open(const char *path, int flags)
{
	const int fd = path_open(path, flags, 0600);

	return fd < 0 ? errno : close(fd);
}

static int try_output(const char *path)
{
	struct output output;
	const int err = output_open(TO(path), &output, ERROR);

	return err ? err : output_close(&output, 0, ERROR);
}

static struct stat status_of(const char *name)
{
	struct stat status = { 0 };

	lstat(scratch_path(name), &status);
	return status;
}

/* The kernel is the reference: the same file, or the same error. */
Test(path, ones_own_links_lead_where_the_kernel_goes)
{
	static const char *const names[] = { "a", "b",    "file", "up",   "far", "to-file",
					     ".", "loop", "..",   "none", "" };
	uint64_t seed = 1;

	make_folder("a", getuid());
	make_folder("a/b", getuid());
	scratch_file("a/file", "");
	cr_assert_eq(chdir(scratch_path("a")), 0);
	cr_assert(!symlink("..", "b/up") && !symlink(scratch_path("a/b/"), "far") &&
		  !symlink("far/up/file", "to-file") && !symlink("loop", "loop"));
	for (int round = 0; round < 3000; round++) {
		struct stat expected;
		struct location at;
		char path[64] = ".";
		int error;

		for (size_t length = 1, left = 1 + draw(&seed, 4); left; left--)
			length +=
				sprintf(path + length, "/%s", names[draw(&seed, COUNT_OF(names))]);
		error = stat(path, &expected) ? errno : 0;
		if (location_find(path, 0, &at)) {
			cr_assert_eq(errno, error, "%s", path);
			continue;
		}
		cr_assert_eq(at.status.st_mode ? 0 : ENOENT, error, "%s", path);
		cr_assert(error || at.status.st_ino == expected.st_ino, "%s", path);
		cr_assert(error || (!lstat(at.path, &at.status) &&
				    at.status.st_ino == expected.st_ino),
			  "%s became %s", path, at.path);
		location_release(&at);
	}
}

Test(path, a_pipe_is_reached_through_proc)
{
	char path[32], byte = 0;
	struct output output;
	int ends[2];

	cr_assert_eq(pipe(ends), 0);
	snprintf(path, sizeof(path), "/proc/self/fd/%d", ends[1]);
	cr_assert_eq(output_open(TO(path), &output, ERROR), 0);
	fputc('x', output.stream);
	cr_assert_eq(output_close(&output, 0, ERROR), 0);
	cr_expect(read(ends[0], &byte, 1) == 1 && byte == 'x');
}

Test(path, a_link_is_followed_by_its_owner_and_its_end, .init = under_sudo)
{
	make_folder("roots", 0);
	make_folder("mine", INVOKER);
	scratch_file("roots/file", "");
	owned(scratch_file("own", ""), INVOKER);
	make_link("1", "roots/file", 0);
	make_link("2", "own", INVOKER);
	make_link("3", "mine", INVOKER);
	cr_expect_eq(try_open(scratch_path("1"), O_WRONLY), 0);
	cr_expect_eq(try_open(scratch_path("2"), O_WRONLY), 0);
	cr_expect_eq(try_open(scratch_path("3/new"), O_CREAT), 0);

	cr_expect_eq(try_open(make_link("4", "roots/file", INVOKER), O_WRONLY), EPLANTED);
	cr_expect_eq(try_open(make_link("5", "own", STRANGER), O_WRONLY), EPLANTED);
	cr_expect_eq(try_open(make_link("6", "5", 0), O_WRONLY), EPLANTED);
	cr_expect_eq(try_open(make_link("7", "1", INVOKER), O_WRONLY), EPLANTED);
	cr_expect_eq(try_open(scratch_path("3/../roots/new"), O_CREAT), EPLANTED);
	make_link("8", "roots", INVOKER);
	cr_expect(path_make_folder(scratch_path("8/new"), ERROR) && errno == EPLANTED);
	cr_expect(path_remove(scratch_path("8/file")) && errno == EPLANTED);
	cr_expect(!status_of("roots/new").st_mode && status_of("roots/file").st_mode);
}

Test(path, a_folder_that_becomes_a_link_after_the_check_leads_nowhere_else, .init = under_sudo)
{
	struct output output;
	sqlite3 *db;

	make_folder("victim", 0);
	make_folder("work", STRANGER);
	cr_assert_eq(output_open(TO(scratch_path("work/out")), &output, ERROR), 0);
	cr_assert_eq(database_open(scratch_path("work/db"), &notes, DATABASE_WRITE, &db, ERROR), 0);
	cr_assert_eq(rename(scratch_path("work"), scratch_path("moved")), 0);
	make_link("work", "victim", STRANGER);
	/* With this, SQLite sees no sign that its file has moved. */
	cr_assert_eq(link(scratch_path("moved/db"), scratch_path("victim/db")), 0);
	scratch_file("victim/db-journal", "");

	cr_expect_eq(output_close(&output, 0, ERROR), 0);
	cr_expect(status_of("moved/out").st_mode && !status_of("victim/out").st_mode);
	cr_expect_lt(database_run(db, "INSERT INTO notes VALUES (1)", ERROR), 0);
	cr_expect(status_of("victim/db-journal").st_mode && !status_of("victim/db-journal").st_uid);
	sqlite3_close(db);
}

Test(path, a_replacement_keeps_the_owner_and_mode_but_not_a_squatters, .init = under_sudo)
{
	umask(022);
	cr_assert_eq(chmod(owned(scratch_file("conf", ""), STRANGER), 0640), 0);
	cr_assert_eq(try_output(scratch_path("conf")), 0);
	cr_expect(status_of("conf").st_uid == STRANGER &&
		  (status_of("conf").st_mode & 0777) == 0640);

	cr_assert_eq(chmod(make_folder("tmp", 0), 01777), 0);
	cr_assert_eq(chmod(owned(scratch_file("tmp/out", ""), STRANGER), 0666), 0);
	cr_assert_eq(try_output(scratch_path("tmp/out")), 0);
	cr_expect(status_of("tmp/out").st_uid == INVOKER &&
		  (status_of("tmp/out").st_mode & 0777) == 0644);
	cr_assert_eq(mkfifo(scratch_path("tmp/pipe"), 0666), 0);
	cr_expect_eq(try_output(owned(scratch_path("tmp/pipe"), STRANGER)), -EPLANTED);
}

static void put_word(FILE *stream, uint32_t word)
{
	fwrite(&(uint32_t){ htobe32(word) }, sizeof(word), 1, stream);
}

/* The layout is that of https://sqlite.org/fileformat2.html#the_rollback_journal. */
Test(path, a_journal_cannot_have_another_file_removed)
{
	static const char magic[] = "\xd9\xd5\x05\xf9\x20\xa1\x63\xd7";
	static const uint32_t header[] = { 0, 0, 2, 512, 4096 };
	const char *const victim = scratch_file("victim", "precious");
	uint32_t checksum = 0;
	FILE *journal;
	sqlite3 *db;

	cr_assert_eq(database_open(scratch_path("db"), &notes, DATABASE_WRITE, &db, ERROR), 0);
	journal = fopen(scratch_path("db-journal"), "we");
	cr_assert(journal);
	fputs(magic, journal);
	for (size_t i = 0; i < COUNT_OF(header); i++)
		put_word(journal, header[i]);
	cr_assert_eq(fseek(journal, 1024, SEEK_SET), 0);
	fputs(victim, journal);
	for (const char *c = victim; *c; c++)
		checksum += *c;
	put_word(journal, strlen(victim));
	put_word(journal, checksum);
	fputs(magic, journal);
	fclose(journal);
	cr_expect_eq(database_run(db, "SELECT * FROM notes", ERROR), -EBADMSG);
	cr_expect(status_of("victim").st_mode);
	sqlite3_close(db);
}
