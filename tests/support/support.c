#include "tests/support/support.h"

#include <ftw.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "user/base/memory.h"
#include "user/cli/messages.h"

static char folder[] = "/tmp/cotenant-test-XXXXXX";
static pid_t folder_owner;
static char **kept;
static size_t kept_count;

__attribute__((constructor)) static void use_utf8(void)
{
	setlocale(LC_CTYPE, "C.UTF-8");
}

static const char *keep(char *text)
{
	return *APPEND(kept, kept_count) = text;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
	(void)status, (void)type, (void)walk;
	return remove(path);
}

static void remove_folder(void)
{
	if (getpid() == folder_owner)
		nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

const char *scratch_path(const char *name)
{
	if (!folder_owner) {
		cr_assert(mkdtemp(folder));
		folder_owner = getpid();
		atexit(remove_folder);
	}
	return keep(xasprintf("%s/%s", folder, name));
}

const char *scratch_file(const char *name, const char *text)
{
	const char *path = scratch_path(name);
	FILE *file = fopen(path, "w");

	cr_assert(file);
	fputs(text, file);
	cr_assert_eq(fclose(file), 0);
	return path;
}

/* Texts that grow without a bound. The streams keep the pointers current. */
static struct log {
	FILE *stream;
	char *text;
	size_t size;
} note_log, message_log;

static const char *log_add(struct log *log, const char *prefix, const char *line)
{
	if (!log->stream)
		log->stream = open_memstream(&log->text, &log->size);
	if (*line)
		fprintf(log->stream, "%s%s\n", prefix, line);
	fflush(log->stream);
	return log->text;
}

static void keep_note(enum note_kind kind, const char *text)
{
	log_add(&note_log, "", text);
	log_add(&message_log, kind == NOTE_WARNING ? "cotenant: " : "", text);
}

struct error test_error = { .on_note = keep_note, .setting_names = setting_flags };

const char *notes_so_far(void)
{
	return log_add(&note_log, "", "");
}

const char *messages(void)
{
	const char *const text = log_add(&message_log, "cotenant: ", test_error.message);

	*test_error.message = '\0';
	return text;
}

void needs_root(void)
{
	if (geteuid() == 0)
		return;
	cr_assert(!getenv("CI"), "CI must run the tests that need root");
	cr_skip_test("BPF and cgroups need root");
}

struct topology imagined_host(const char *description)
{
	struct topology topology;

	setenv("HWLOC_SYNTHETIC", description, 1);
	cr_assert_eq(topology_load(&topology, ERROR), 0);
	return topology;
}

uint64_t draw(uint64_t *seed, uint64_t bound)
{
	*seed = *seed * 6364136223846793005u + 1442695040888963407u;
	return (*seed >> 24) % bound;
}
