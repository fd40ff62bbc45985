#include <string.h>

#include "user/base/clock.h"
#include "user/base/interrupt.h"
#include "user/cli/commands.h"
#include "user/cli/live_options.h"
#include "user/monitor/repeated_command.h"
#include "user/monitor/sampler.h"
#include "user/trace/trace.h"

struct recording {
	const char *path, *name;
	bool force;
	int64_t interval_ns, duration_ns;
	uint64_t repeat;
	struct live_options live;

	struct runs *runs; /* NULL without a command. */
	struct monitor *monitor;
	struct trace_writer *trace;
	int64_t lost_ns;
	struct error *error;
};

static int create_trace(struct recording *recording)
{
	struct trace_header header = *monitor_header(recording->monitor);

	/* Even with a PMU: a command that gains instructions is slower at the same CPI. */
	if (recording->runs)
		header.metric = METRIC_CPU_TIME_PER_WORK;
	return trace_create(recording->path, &header, recording->force, &recording->trace,
			    recording->error);
}

static int append(struct recording *recording, const struct interval *interval)
{
	recording->lost_ns += interval->lost_ns;
	return trace_append(recording->trace, interval, recording->error);
}

static int record_host(struct recording *recording)
{
	int err = create_trace(recording);
	struct sampler sampler = sampler_start(
		recording->monitor, recording->interval_ns ? recording->interval_ns : NS_PER_S,
		recording->duration_ns);
	struct interval *interval;

	if (!err && recording->duration_ns == INT64_MAX)
		note(recording->error, "Recording to %s; Ctrl-C stops.", recording->path);
	while (!err && (err = sampler_next(&sampler, &interval, recording->error)) == 1)
		err = append(recording, interval);
	return err;
}

/* An interval ends only between runs, so that it holds all the CPU time of its work. */
static int record_runs(struct recording *recording)
{
	const int64_t start_ns = monotonic_ns();
	int64_t opened_ns = start_ns;
	int err = runs_watch(recording->runs, recording->monitor, recording->error);
	bool last = false;

	if (!err)
		err = create_trace(recording);
	for (uint64_t run = 1; !err && !last; run++) {
		int64_t now_ns;

		err = runs_once(recording->runs, recording->error);
		now_ns = monotonic_ns();
		last = run >= recording->repeat || now_ns - start_ns >= recording->duration_ns;
		if (!err && (last || now_ns - opened_ns >= recording->interval_ns)) {
			struct interval *interval;

			err = runs_read(recording->runs, &interval, recording->error);
			if (!err)
				err = append(recording, interval);
			opened_ns = now_ns;
		}
	}
	if (err == -EINTR)
		return fail(recording->error, err,
			    "interrupted; only the intervals that had ended are kept");
	return err;
}

static int record(struct recording *recording, char *const *command)
{
	int err = 0, finish_err;

	if (command)
		err = runs_open(recording->name ? recording->name : basename(command[0]), command,
				&recording->runs, recording->error);
	if (!err)
		err = live_options_open(&recording->live, &recording->monitor, recording->error);
	if (!err)
		err = command ? record_runs(recording) : record_host(recording);
	if (recording->lost_ns)
		note_warning(recording->error,
			     "%.3f s of CPU time could not be charged to a tenant",
			     seconds_of(recording->lost_ns));
	monitor_close(recording->monitor);
	runs_close(recording->runs);
	finish_err = trace_finish(recording->trace, recording->error);
	return err ? err : finish_err;
}

int cmd_record(int argc, char **argv, struct error *error)
{
	struct recording recording = { .duration_ns = INT64_MAX, .error = error };
	const struct option_spec options[OPTIONS_MAX] = {
		{ "output", 'o', "TRACE", "The file to write", .required = true, .is_output = true,
		  .text = &recording.path },
		{ "force", 0, NULL, "Replace TRACE if it exists", .flag = &recording.force },
		{ "interval", 'i', "DURATION",
		  "The length of an interval (default: 1s, or one run)",
		  .duration_ns = &recording.interval_ns, .min = NS_PER_MS },
		{ "duration", 'd', "DURATION", "Stop after this long (default: at Ctrl-C)",
		  .duration_ns = &recording.duration_ns },
		{ "name", 0, "NAME", "The command's name as a tenant (default: the program's)",
		  .text = &recording.name },
		{ "repeat", 0, "N", "Run the command this often (default: 1)",
		  .number = &recording.repeat, .min = 1, .max = INT32_MAX },
		LIVE_OPTIONS(recording.live),
	};
	const struct usage usage = {
		.synopsis = "-o TRACE [OPTION]... [-- COMMAND...]",
		.about = "Measure this host's tenants, interval by interval, into a trace. With a\n"
			 "command, measure that instead: each run of it is a unit of work.",
		.example = "sudo cotenant record -o host.trace -d 10s\n"
			   "sudo cotenant record -o gzip.trace --repeat 50 -- gzip -c /bin/bash",
		.takes_command = true,
	};
	const struct arguments arguments = options_parse(&usage, options, argc, argv);

	if (!arguments.command && (recording.name || recording.repeat))
		return fail(error, -EINVAL,
			    "--name and --repeat need a command; give one after --");
	if (arguments.command &&
	    (recording.live.monitor.work.file || recording.live.monitor.work.command))
		return fail(
			error, -EINVAL,
			"a command's work is its runs; leave out --work-file and --work-command");
	recording.live.monitor.watched_only = arguments.command;
	interrupt_catch();
	return record(&recording, arguments.command);
}
