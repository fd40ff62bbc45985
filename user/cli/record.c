#include <string.h>

#include "user/base/clock.h"
#include "user/base/interrupt.h"
#include "user/cli/commands.h"
#include "user/cli/live_options.h"
#include "user/monitor/runs.h"
#include "user/monitor/sampler.h"
#include "user/trace/trace.h"

struct record_flags {
	const char *path, *name;
	bool force;
	int64_t interval_ns, duration_ns;
	uint64_t repeat;
	struct live_options live;
};

struct recording {
	const struct record_flags *flags;
	struct runs *runs; /* NULL without a command. */
	struct monitor *monitor;
	struct trace_writer *trace;
	int64_t lost_ns;
};

static int create_trace(struct recording *recording, struct error *error)
{
	struct trace_header header = *monitor_header(recording->monitor);

	/* Even with a PMU: a command that gains instructions is slower at the same CPI. */
	if (recording->runs)
		header.metric = METRIC_CPU_TIME_PER_WORK;
	return trace_create(recording->flags->path, &header, recording->flags->force,
			    &recording->trace, error);
}

static int append(struct recording *recording, const struct interval *interval, struct error *error)
{
	recording->lost_ns += interval->lost_ns;
	return trace_append(recording->trace, interval, error);
}

static int record_host(struct recording *recording, struct error *error)
{
	const struct record_flags *const flags = recording->flags;
	int err = create_trace(recording, error);
	struct sampler sampler = sampler_start(recording->monitor,
					       flags->interval_ns ? flags->interval_ns : NS_PER_S,
					       flags->duration_ns);
	struct interval *interval;

	if (!err && flags->duration_ns == INT64_MAX)
		note(error, "Recording to %s; Ctrl-C stops.", flags->path);
	while (!err && (err = sampler_next(&sampler, &interval, error)) == 1)
		err = append(recording, interval, error);
	return err;
}

/* An interval ends only between runs, so that it holds all the CPU time of its work. */
static int record_runs(struct recording *recording, struct error *error)
{
	const struct record_flags *const flags = recording->flags;
	const int64_t start_ns = monotonic_ns();
	int64_t opened_ns = start_ns;
	int err = runs_watch(recording->runs, recording->monitor, error);
	bool last = false;

	if (!err)
		err = create_trace(recording, error);
	for (uint64_t run = 1; !err && !last; run++) {
		int64_t now_ns;

		err = runs_once(recording->runs, error);
		now_ns = monotonic_ns();
		last = run >= flags->repeat || now_ns - start_ns >= flags->duration_ns;
		if (!err && (last || now_ns - opened_ns >= flags->interval_ns)) {
			struct interval *interval;

			err = runs_read(recording->runs, &interval, error);
			if (!err)
				err = append(recording, interval, error);
			opened_ns = now_ns;
		}
	}
	if (err == -EINTR)
		return fail(error, err, "interrupted; only the intervals that had ended are kept");
	return err;
}

static int record(const struct record_flags *flags, char *const *command, struct error *error)
{
	struct recording recording = { .flags = flags };
	int err = 0, finish_err;

	if (command)
		err = runs_open(flags->name ? flags->name : basename(command[0]), command,
				&recording.runs, error);
	if (!err)
		err = live_options_open(&flags->live, &recording.monitor, error);
	if (!err)
		err = command ? record_runs(&recording, error) : record_host(&recording, error);
	if (recording.lost_ns)
		note_warning(error, "%.3f s of CPU time could not be charged to a tenant",
			     seconds_of(recording.lost_ns));
	monitor_close(recording.monitor);
	runs_close(recording.runs);
	finish_err = trace_finish(recording.trace, error);
	return err ? err : finish_err;
}

int cmd_record(int argc, char **argv, struct error *error)
{
	struct record_flags flags = { .duration_ns = INT64_MAX };
	const struct option_spec options[] = {
		{ "output", 'o', "TRACE", "The file to write", .required = true, .is_output = true,
		  .text = &flags.path },
		{ "force", 0, NULL, "Replace TRACE if it exists", .flag = &flags.force },
		{ "interval", 'i', "DURATION",
		  "The length of an interval (default: 1s, or one run)",
		  .duration_ns = &flags.interval_ns, .min = NS_PER_MS },
		{ "duration", 'd', "DURATION", "Stop after this long (default: at Ctrl-C)",
		  .duration_ns = &flags.duration_ns },
		{ "name", 0, "NAME", "The command's name as a tenant (default: the program's)",
		  .text = &flags.name },
		{ "repeat", 0, "N", "Run the command this often (default: 1)",
		  .number = &flags.repeat, .min = 1, .max = INT32_MAX },
		LIVE_OPTIONS(flags.live),
		{ 0 },
	};
	const struct usage usage = {
		.synopsis = "-o TRACE [OPTION]... [-- COMMAND...]",
		.about = "Measure this host's tenants, interval by interval, into a trace. With a\n"
			 "command, measure that instead: each run of it is a unit of work.",
		.example = "sudo cotenant record -o host.trace -d 10s\n"
			   "sudo cotenant record -o gzip.trace --repeat 50 -- gzip -c /bin/bash",
		.options = options,
		.takes_command = true,
	};
	const struct arguments arguments = options_parse(&usage, argc, argv);

	if (!arguments.command && (flags.name || flags.repeat))
		return fail(error, -EINVAL,
			    "--name and --repeat need a command; give one after --");
	flags.live.monitor.watched_only = arguments.command;
	interrupt_catch();
	return record(&flags, arguments.command, error);
}
