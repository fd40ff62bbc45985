#include "user/variability/tune/measurer.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "user/base/clock.h"
#include "user/base/error.h"
#include "user/base/memory.h"
#include "user/monitor/monitor.h"
#include "user/variability/tune/printed_number.h"

#define TICK_NS (50 * NS_PER_MS)
#define PATTERN_MAX 1000      /* regcomp() recurses for each parenthesis. */
#define OUTPUT_KEPT (1 << 20) /* Bytes, at its end. */

struct meter {
	struct meter_options options;
	regex_t compiled, *pattern;
	struct monitor *monitor;
	struct sandbox *sandbox;
	struct cell *cell; /* Only if the monitor counts the command itself. */
};

const char *measure_column(enum measure measure)
{
	static const char *const columns[] = { "wall_seconds", "cpu_seconds", "cpu_cycles",
					       "printed_number" };

	return columns[measure];
}

static int open_monitor(struct meter *meter, struct error *error)
{
	const bool cycles = meter->options.measure == MEASURE_CYCLES;
	const struct monitor_options options = { .counters.no_counters = !cycles,
						 .counters.forced = meter->options.force_counters,
						 .watched_only = !meter->options.tenant };
	int err = options.watched_only ? sandbox_open(&meter->sandbox, error) : 0;

	if (!err)
		err = monitor_open(&options, &meter->monitor, error);
	if (!err && cycles && monitor_header(meter->monitor)->metric != METRIC_CPI)
		err = fail(error, -ENOTSUP, "this host counts no cycles; use %s cpu",
			   setting_name(error, SETTING_MEASURE));
	if (err || !meter->sandbox)
		return err;
	err = sandbox_add(meter->sandbox, "tune", &meter->cell, error);
	return err ? err : monitor_watch(meter->monitor, cell_path(meter->cell), NULL, NULL, error);
}

static int compile_pattern(struct meter *meter, struct error *error)
{
	char cause[128];
	int code;

	if (strlen(meter->options.pattern) > PATTERN_MAX)
		return fail(error, -E2BIG, "%s: longer than the limit of %d bytes; shorten it",
			    setting_name(error, SETTING_PATTERN), PATTERN_MAX);
	code = regcomp(&meter->compiled, meter->options.pattern, REG_EXTENDED);
	if (!code) {
		meter->pattern = &meter->compiled;
		return 0;
	}
	regerror(code, &meter->compiled, cause, sizeof(cause));
	return fail(error, -EINVAL, "%s: %s; write it as for grep -E",
		    setting_name(error, SETTING_PATTERN), cause);
}

int meter_open(const struct meter_options *options, struct meter **out, struct error *error)
{
	struct meter *const meter = xcalloc(1, sizeof(*meter));
	int err = 0;

	meter->options = *options;
	if (options->measure == MEASURE_CPU || options->measure == MEASURE_CYCLES)
		err = open_monitor(meter, error);
	else if (options->pattern)
		err = compile_pattern(meter, error);
	if (err)
		meter_close(meter);
	else
		*out = meter;
	return err;
}

void meter_close(struct meter *meter)
{
	if (!meter)
		return;
	monitor_close(meter->monitor);
	sandbox_close(meter->sandbox);
	if (meter->pattern)
		regfree(meter->pattern);
	free(meter);
}

static bool is_meant(const struct tenant *tenant, const char *wanted)
{
	const size_t length = wanted ? strlen(wanted) : 0;

	return tenant_matches(tenant, wanted) ||
	       (length && tenant->cgroup && !strncmp(tenant->cgroup, wanted, length) &&
		tenant->cgroup[length] == '/');
}

/* A tenant is looked for anew each time, since a server that restarts may be a new one. */
static int read_count(const struct meter *meter, const char *name, double *out, struct error *error)
{
	const bool cycles = meter->options.measure == MEASURE_CYCLES;
	const char *const tenant = meter->options.tenant;
	struct interval *interval;
	int64_t total = 0;
	const int err = monitor_read(meter->monitor, &interval, error);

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

static int read_printed(const struct meter *meter, const struct child_spec *spec, double *out,
			struct error *error)
{
	char *const text = xcalloc(OUTPUT_KEPT + 1, 1);
	const ssize_t length = pread(spec->output, text, OUTPUT_KEPT, start_of_kept(spec->output));
	int err;

	for (ssize_t i = 0; i < length; i++)
		if (!text[i])
			text[i] = '\n';
	err = printed_number(spec->name, text, meter->pattern, out, error);
	free(text);
	return err;
}

/* Keeps the monitor's buffer from filling up, and the command's output from filling memory. */
static int tick(const struct meter *meter, int output, struct error *error)
{
	if (output)
		fallocate(output, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0,
			  start_of_kept(output));
	return meter->monitor ? monitor_wait(meter->monitor, monotonic_ns(), error) : 0;
}

static int run(const struct meter *meter, const struct child_spec *spec, struct child *lingering,
	       struct error *error)
{
	const bool ticks = meter->options.measure != MEASURE_WALL;
	struct child *children[] = { NULL, lingering };
	int result = child_start(meter->cell, spec, &children[0], error);

	while (!result) {
		result = child_wait(children, COUNT_OF(children),
				    ticks ? monotonic_ns() + TICK_NS : INT64_MAX, error);
		if (!result)
			result = tick(meter, spec->output, error);
	}
	child_stop(children[0], error);
	return MIN(result, 0);
}

static int run_printing(const struct meter *meter, struct child_spec *spec, struct child *lingering,
			double *out, struct error *error)
{
	int err;

	spec->output = memfd_create("output", MFD_CLOEXEC);
	if (spec->output < 0)
		return fail(error, last_error(), "%s: %m; check `ulimit -n`", spec->name);
	err = run(meter, spec, lingering, error);
	if (!err)
		err = read_printed(meter, spec, out, error);
	close(spec->output);
	return err;
}

int meter_run(struct meter *meter, struct child_spec spec, struct child *lingering, double *out,
	      struct error *error)
{
	struct interval *untimed;
	int64_t start_ns;
	int err;

	if (meter->options.measure == MEASURE_PRINTED)
		return run_printing(meter, &spec, lingering, out, error);
	err = meter->monitor ? monitor_read(meter->monitor, &untimed, error) : 0;
	start_ns = monotonic_ns();
	if (!err)
		err = run(meter, &spec, lingering, error);
	if (!err && meter->monitor)
		return read_count(meter, spec.name, out, error);
	if (!err)
		*out = seconds_of(monotonic_ns() - start_ns);
	return err;
}
