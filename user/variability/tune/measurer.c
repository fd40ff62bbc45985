#include "user/variability/tune/measurer.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "user/base/clock.h"
#include "user/base/memory.h"
#include "user/monitor/monitor.h"
#include "user/variability/tune/printed_number.h"

#define TICK_NS (50 * NS_PER_MS)
#define PATTERN_MAX 1000      /* regcomp() recurses for each parenthesis. */
#define OUTPUT_KEPT (1 << 20) /* Bytes, at its end. */

struct measurer {
	struct measurer_options options;
	regex_t compiled, *pattern;
	struct monitor *monitor;
	struct sandbox *sandbox;
	struct subgroup *subgroup; /* Only if the monitor counts the command itself. */
};

const char *measure_column(enum measure measure)
{
	static const char *const columns[] = { "wall_seconds", "cpu_seconds", "cpu_cycles",
					       "printed_number" };

	return columns[measure];
}

static int open_monitor(struct measurer *measurer, struct error *error)
{
	const bool cycles = measurer->options.measure == MEASURE_CYCLES;
	const struct monitor_options options = { .counters.no_counters = !cycles,
						 .counters.forced =
							 measurer->options.force_counters,
						 .watched_only = !measurer->options.tenant };
	int err = options.watched_only ? sandbox_open(&measurer->sandbox, error) : 0;

	if (!err)
		err = monitor_open(&options, &measurer->monitor, error);
	if (!err && cycles && monitor_header(measurer->monitor)->metric != METRIC_CPI)
		err = fail(error, -ENOTSUP, "this host counts no cycles; use %s cpu",
			   setting_name(error, SETTING_MEASURE));
	if (err || !measurer->sandbox)
		return err;
	err = sandbox_add(measurer->sandbox, "tune", &measurer->subgroup, error);
	return err ? err
		   : monitor_watch(measurer->monitor, subgroup_path(measurer->subgroup), NULL, NULL,
				   error);
}

static int compile_pattern(struct measurer *measurer, struct error *error)
{
	char cause[128];
	int code;

	if (strlen(measurer->options.pattern) > PATTERN_MAX)
		return fail(error, -E2BIG, "%s: longer than the limit of %d bytes; shorten it",
			    setting_name(error, SETTING_PATTERN), PATTERN_MAX);
	code = regcomp(&measurer->compiled, measurer->options.pattern, REG_EXTENDED);
	if (!code) {
		measurer->pattern = &measurer->compiled;
		return 0;
	}
	regerror(code, &measurer->compiled, cause, sizeof(cause));
	return fail(error, -EINVAL, "%s: %s; write it as for grep -E",
		    setting_name(error, SETTING_PATTERN), cause);
}

int measurer_open(const struct measurer_options *options, struct measurer **out,
		  struct error *error)
{
	struct measurer *const measurer = xcalloc(1, sizeof(*measurer));
	int err = 0;

	measurer->options = *options;
	if (options->measure == MEASURE_CPU || options->measure == MEASURE_CYCLES)
		err = open_monitor(measurer, error);
	else if (options->pattern)
		err = compile_pattern(measurer, error);
	if (err)
		measurer_close(measurer);
	else
		*out = measurer;
	return err;
}

void measurer_close(struct measurer *measurer)
{
	if (!measurer)
		return;
	monitor_close(measurer->monitor);
	sandbox_close(measurer->sandbox);
	if (measurer->pattern)
		regfree(measurer->pattern);
	free(measurer);
}

static bool is_meant(const struct tenant *tenant, const char *wanted)
{
	const size_t length = wanted ? strlen(wanted) : 0;

	return tenant_matches(tenant, wanted) ||
	       (length && tenant->cgroup && !strncmp(tenant->cgroup, wanted, length) &&
		tenant->cgroup[length] == '/');
}

/* A tenant is looked for anew each time, since a server that restarts may be a new one. */
static int read_count(const struct measurer *measurer, const char *name, double *out,
		      struct error *error)
{
	const bool cycles = measurer->options.measure == MEASURE_CYCLES;
	const char *const tenant = measurer->options.tenant;
	struct interval *interval;
	int64_t total = 0;
	const int err = monitor_read(measurer->monitor, &interval, error);

	if (err)
		return err;
	for (size_t i = 0; i < interval->sample_count; i++)
		if (is_meant(interval->samples[i].tenant, tenant))
			total = count_sum(
				total,
				interval->samples[i].counts[cycles ? COUNT_CYCLES : COUNT_CPU_NS]);
	if (!total && tenant)
		return fail(error, -EBADMSG,
			    "%s: no tenant '%s' ran meanwhile; `cotenant top` shows those that do",
			    name, tenant);
	if (total <= 0 || interval->lost_ns > total / 100)
		return fail(error, -EBADMSG,
			    "%s: the monitor could not count all of it; see `cotenant doctor`",
			    name);
	*out = cycles ? (double)total : seconds_of(total);
	return 0;
}

static off_t start_of_kept(int output)
{
	const off_t size = lseek(output, 0, SEEK_CUR);

	return MAX(size - OUTPUT_KEPT, 0);
}

static int read_printed(const struct measurer *measurer, const struct child_spec *spec, double *out,
			struct error *error)
{
	char *const text = xcalloc(OUTPUT_KEPT + 1, 1);
	const ssize_t length = pread(spec->output, text, OUTPUT_KEPT, start_of_kept(spec->output));
	int err;

	for (ssize_t i = 0; i < length; i++)
		if (!text[i])
			text[i] = '\n';
	err = printed_number(spec->name, text, measurer->pattern, out, error);
	free(text);
	return err;
}

/* Keeps the monitor's buffer from filling up, and the command's output from filling memory. */
static int tick(const struct measurer *measurer, int output, struct error *error)
{
	if (output)
		fallocate(output, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0,
			  start_of_kept(output));
	return measurer->monitor ? monitor_wait(measurer->monitor, monotonic_ns(), error) : 0;
}

static int run(const struct measurer *measurer, const struct child_spec *spec,
	       struct child *lingering, struct error *error)
{
	const bool ticks = measurer->options.measure != MEASURE_WALL;
	struct child *children[] = { NULL, lingering };
	int result = child_start(measurer->subgroup, spec, &children[0], error);

	while (!result) {
		result = child_wait(children, COUNT_OF(children),
				    ticks ? monotonic_ns() + TICK_NS : INT64_MAX, error);
		if (!result)
			result = tick(measurer, spec->output, error);
	}
	child_stop(children[0], error);
	return MIN(result, 0);
}

static int run_printing(const struct measurer *measurer, struct child_spec *spec,
			struct child *lingering, double *out, struct error *error)
{
	int err;

	spec->output = memfd_create("output", MFD_CLOEXEC);
	if (spec->output < 0)
		return fail(error, last_error(), "%s: %m; check `ulimit -n`", spec->name);
	err = run(measurer, spec, lingering, error);
	if (!err)
		err = read_printed(measurer, spec, out, error);
	close(spec->output);
	return err;
}

int measurer_run(struct measurer *measurer, struct child_spec spec, struct child *lingering,
		 double *out, struct error *error)
{
	struct interval *untimed;
	int64_t start_ns;
	int err;

	if (measurer->options.measure == MEASURE_PRINTED)
		return run_printing(measurer, &spec, lingering, out, error);
	err = measurer->monitor ? monitor_read(measurer->monitor, &untimed, error) : 0;
	start_ns = monotonic_ns();
	if (!err)
		err = run(measurer, &spec, lingering, error);
	if (!err && measurer->monitor)
		return read_count(measurer, spec.name, out, error);
	if (!err)
		*out = seconds_of(monotonic_ns() - start_ns);
	return err;
}
