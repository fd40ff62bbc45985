#include "tests/fuzz/harness.h"

#include <ftw.h>
#include <locale.h>
#include <stdint.h>
#include <sys/stat.h>
#include <unistd.h>

#include "user/cli/messages.h"

#define PART_END "\n====\n"

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static char *folder;
static const char *input, *unread;
static size_t input_bytes;
static struct loan {
	char *text;
	bool is_path;
} * loans;
static size_t loan_count;
struct error fuzz_error;
size_t stderr_bytes;

void broken(const char *file, int line, const char *condition)
{
	dprintf(STDERR_FILENO, "%s:%d: required: %s\n", file, line, condition);
	abort();
}

static char *lend(char *text, bool is_path)
{
	*APPEND(loans, loan_count) = (struct loan){ text, is_path };
	return text;
}

char *next_part(void)
{
	const char *const start = unread, *const end = strstr(start, PART_END);
	const size_t length = end ? (size_t)(end - start) : strlen(start);

	unread += length + (end ? strlen(PART_END) : 0);
	return lend(memcpy(xcalloc(length + 1, 1), start, length), false);
}

const char *fuzz_path(const char *name)
{
	char *const path = lend(xasprintf("%s/%s", folder, name), true);

	for (char *slash = path + strlen(folder); (slash = strchr(slash + 1, '/')); *slash = '/') {
		*slash = '\0';
		mkdir(path, 0700);
	}
	return path;
}

const char *fuzz_file(const char *name, const void *bytes, size_t size)
{
	const char *const path = fuzz_path(name);
	FILE *const file = fopen(path, "we");

	require(file && fwrite(bytes, 1, size, file) == size && !fclose(file));
	return path;
}

const char *fuzz_text_file(const char *name, const char *text)
{
	return fuzz_file(name, text, strlen(text));
}

const char *input_file(void)
{
	return fuzz_file("input", input, input_bytes);
}

size_t input_size(void)
{
	return input_bytes;
}

bool accepted(int result)
{
	require(result >= 0 || *fuzz_error.message);
	error_to_warning(ERROR);
	return result >= 0;
}

/* These take the place of libc's: no file here needs to outlast a crash. */
int fsync(int fd)
{
	(void)fd;
	return 0;
}

int fdatasync(int fildes)
{
	return fsync(fildes);
}

static ssize_t discard(void *cookie, const char *text, size_t size)
{
	(void)cookie;
	(void)text;
	return (ssize_t)size;
}

/* No message may steer a terminal, whatever it quotes. */
static ssize_t hear(void *cookie, const char *text, size_t size)
{
	(void)cookie;
	for (size_t i = 0; i < size; i++)
		require(text[i] == '\n' || ((unsigned char)text[i] >= ' ' && text[i] != 0x7f));
	stderr_bytes += size;
	return (ssize_t)size;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
	(void)status;
	(void)type;
	(void)walk;
	return remove(path);
}

static void remove_folder(void)
{
	nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

/* libFuzzer saves an input that fails in the current folder, unless it is told of another place. */
static void save_failures_beside_program(int *argc, char ***argv)
{
	static char **words;

	words = xcalloc(*argc + 2, sizeof(*words));
	words[0] = **argv;
	words[1] = xasprintf("-artifact_prefix=%s.", **argv);
	memcpy(words + 2, *argv + 1, (*argc - 1) * sizeof(*words));
	++*argc;
	*argv = words;
}

/* libFuzzer and the sanitizers go on reporting to the real stderr. */
int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	save_failures_beside_program(argc, argv);
	setlocale(LC_CTYPE, "C.UTF-8");
	folder = xasprintf("%s/cotenant-fuzz-XXXXXX", getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp");
	require(mkdtemp(folder));
	atexit(remove_folder);
	stdout = fopencookie(NULL, "w", (cookie_io_functions_t){ .write = discard });
	stderr = fopencookie(NULL, "w", (cookie_io_functions_t){ .write = hear });
	setlinebuf(stderr);
	return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	fuzz_error = error_for_stderr();
	input_bytes = size;
	input = unread = lend(memcpy(xcalloc(size + 1, 1), data, size), false);
	fuzz();
	while (loan_count) {
		const struct loan loan = loans[--loan_count];

		if (loan.is_path)
			unlink(loan.text);
		free(loan.text);
	}
	return 0;
}
