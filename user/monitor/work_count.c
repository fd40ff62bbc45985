#include "user/monitor/work_count.h"

#include <ctype.h>
#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "user/base/clock.h"
#include "user/base/interrupt.h"
#include "user/base/memory.h"
#include "user/base/path.h"
#include "user/base/text.h"
#include "user/run/child.h"

#define TAIL_SIZE 4096
#define EXACT_MAX 0x1p53
#define FILE_REST_NS (2 * NS_PER_MS)
#define COMMAND_REST_NS (10 * NS_PER_MS)
#define COMMAND_MAX_NS (5 * NS_PER_S) /* Stressors may run for as long as it hangs. */
#define PERIOD_MAX_S 2
#define REREADS 3 /* Of a file that is empty, as it is while it is rewritten. */

struct work_count {
	struct work_source source;
	char *tenant;
	char *name;    /* The file's path, or what messages call the command. */
	int64_t total; /* -1 before the first is read. */
	int64_t period_ns;
	struct timespec modified; /* The file's, when it was last read. */
};

/* A line without its end may be half written, so it counts only if there is no other. */
static char *last_line(char *text)
{
	char *end = strrchr(text, '\n'), *start;

	if (!end)
		end = text + strlen(text);
	while (end > text && isspace((unsigned char)end[-1]))
		end--;
	*end = '\0';
	start = strrchr(text, '\n');
	return start ? start + 1 : text;
}

static int take_line(struct work_count *count, const char *line, struct error *error)
{
	char *end;
	const double total = strtod(line, &end); /* Prometheus writes a million as 1e+06. */

	if (!*line)
		return 0;
	/* A point without an exponent may well separate thousands. */
	if (*end || !(total >= 0 && total <= EXACT_MAX) || total != floor(total) ||
	    (strchr(line, '.') && !strpbrk(line, "eE") && strcmp(strchr(line, '.'), ".0") != 0))
		return fail(error, -EINVAL,
			    "%s: '%.40s' is not a count of work; the last line must be a whole "
			    "number alone",
			    count->name, line);
	if ((int64_t)total < count->total)
		return fail(error, -ERANGE,
			    "%s: the count of work fell from %" PRId64
			    " to %.0f; give a total that "
			    "only rises, of a tenant that is not restarted",
			    count->name, count->total, total);
	count->total = (int64_t)total;
	return 0;
}

static int read_tail(struct work_count *count, int fd, struct error *error)
{
	char text[TAIL_SIZE + 1];
	struct stat status;
	ssize_t length;

	if (fstat(fd, &status) || !S_ISREG(status.st_mode))
		return fail(error, -EINVAL, "%s: not a plain file; read it with %s", count->name,
			    setting_name(error, SETTING_WORK_COMMAND));
	count->modified = status.st_mtim;
	length = pread(fd, text, TAIL_SIZE, MAX(status.st_size - TAIL_SIZE, 0));
	if (length < 0)
		return fail(error, last_error(), "%s: %m; check that it can be read", count->name);
	if (memchr(text, '\0', length))
		return fail(error, -EINVAL, "%s: not plain text; write the count in ASCII digits",
			    count->name);
	text[length] = '\0';
	return take_line(count, last_line(text + text_bom_length(text)), error);
}

static int run_command(const struct work_count *count, int output, struct error *error)
{
	char *line = xstrdup(count->source.command);
	const struct child_spec spec = {
		.name = count->name,
		.command = (char *const[]){ "sh", "-c", line, "sh", count->tenant, NULL },
		.output = output,
		.limit_ns = MIN(count->source.limit_ns ?: COMMAND_MAX_NS, COMMAND_MAX_NS),
	};
	struct child *child = NULL;
	int err = child_start(count->source.subgroup, &spec, &child, error);

	if (!err)
		err = child_wait(&child, 1, INT64_MAX, error);
	child_stop(child, error);
	free(line);
	return MIN(err, 0);
}

int work_count_read(struct work_count *count, int64_t *total, struct error *error)
{
	const int fd = count->source.file ? path_open(count->name, O_RDONLY | O_NONBLOCK, 0)
					  : memfd_create("work", MFD_CLOEXEC);
	int err;

	if (fd < 0)
		return path_fail(count->name, "check where the tenant counts its work", error);
	err = count->source.file ? 0 : run_command(count, fd, error);
	if (!err)
		err = read_tail(count, fd, error);
	close(fd);
	*total = count->total;
	return err;
}

/* Also sets the period, to the time that it waited. */
static int await_rise(struct work_count *count, struct error *error)
{
	const int64_t start_ns = monotonic_ns(), before = count->total;
	int64_t total = before;
	int err = 0;

	while (!err && total == before) {
		if (monotonic_ns() - start_ns > PERIOD_MAX_S * NS_PER_S)
			return fail(error, -ENODATA,
				    "%s: the count of work has not risen for %d s; keep %s busy, "
				    "and have it count many times a second",
				    count->name, PERIOD_MAX_S, count->tenant);
		err = interruptible_poll(NULL, 0, monotonic_ns() + work_count_rest_ns(count),
					 error);
		if (!err)
			err = work_count_read(count, &total, error);
	}
	count->period_ns = monotonic_ns() - start_ns;
	return err;
}

static char *path_for(const char *pattern, const char *tenant)
{
	const char *gap = strstr(pattern, "{}");

	return gap ? xasprintf("%.*s%s%s", (int)(gap - pattern), pattern, tenant, gap + 2)
		   : xstrdup(pattern);
}

/* A tenant may have chosen its own name. */
static bool climbs(const char *name)
{
	char *const path = xasprintf("/%s/", name);
	const bool found = strstr(path, "/../");

	free(path);
	return found;
}

static int locate(const struct work_source *source, const char *tenant, struct work_count **out,
		  struct error *error)
{
	struct work_count *count = xcalloc(1, sizeof(*count));

	*count = (struct work_count){
		.source = *source,
		.tenant = xstrdup(tenant),
		.name = source->file ? path_for(source->file, tenant)
				     : xasprintf("the work command of %s", tenant),
		.total = -1,
	};
	*out = count;
	if (source->file && strstr(source->file, "{}") && climbs(tenant))
		return fail(error, -EINVAL,
			    "the name '%s' would lead out of the folder of %s; use %s", tenant,
			    source->file, setting_name(error, SETTING_WORK_COMMAND));
	return 0;
}

int work_count_open(const struct work_source *source, const char *tenant, struct work_count **out,
		    struct error *error)
{
	int err = locate(source, tenant, out, error);

	/* The first value, the rest of a period, and a whole one. */
	for (int i = 0; !err && i < 3; i++)
		err = await_rise(*out, error);
	return err;
}

int work_count_once(const struct work_source *source, const char *tenant, struct work_reading *out,
		    struct error *error)
{
	struct work_count *count;
	int err = locate(source, tenant, &count, error);

	if (!err)
		err = work_count_read(count, &out->total, error);
	for (int i = 0; !err && source->file && out->total < 0 && i < REREADS; i++) {
		usleep(FILE_REST_NS / NS_PER_US);
		err = work_count_read(count, &out->total, error);
	}
	if (!err && out->total < 0)
		err = fail(error, -ENODATA,
			   "%s: the last line must be a count of work, but is empty", count->name);
	out->read_ns = out->written_ns = monotonic_ns();
	if (source->file) {
		const double age_s =
			seconds_of(clock_ns(CLOCK_REALTIME) - count->modified.tv_nsec) -
			(double)count->modified.tv_sec;

		if (age_s > 0 && age_s < seconds_of(out->read_ns))
			out->written_ns -= llround(age_s * NS_PER_S);
	}
	work_count_close(count);
	return err;
}

void work_count_close(struct work_count *count)
{
	if (!count)
		return;
	free(count->tenant);
	free(count->name);
	free(count);
}

int64_t work_count_period_ns(const struct work_count *count)
{
	return count->period_ns;
}

int64_t work_count_rest_ns(const struct work_count *count)
{
	return count->source.file ? FILE_REST_NS : COMMAND_REST_NS;
}
