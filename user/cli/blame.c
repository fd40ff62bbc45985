#include "user/analysis/blame/judge.h"
#include "user/base/clock.h"
#include "user/base/interrupt.h"
#include "user/cli/baseline_options.h"
#include "user/cli/commands.h"
#include "user/cli/live_options.h"
#include "user/cli/progress.h"
#include "user/cli/trace_options.h"
#include "user/monitor/sampler.h"
#include "user/views/text/verdicts.h"

#define INTERVAL_NS (100 * NS_PER_MS) /* Shorter ones see single time slices. */

struct blame_flags {
	enum format format;
	struct trace_options selection;
	struct baseline_sources baseline;
	struct live_options live;
	int64_t duration_ns;
};

static void print(const struct blame_flags *flags, enum metric metric, const struct blame *blames,
		  size_t count)
{
	if (flags->format == FORMAT_JSON)
		verdicts_print_json(metric, blames, count);
	else
		verdicts_print(metric, blames, count, flags->selection.tenant);
}

static int blame_file(const struct blame_flags *flags, const char *path, struct error *error)
{
	struct trace_reader *trace;
	struct baselines *baselines = NULL;
	struct blame *blames = NULL;
	struct span span;
	size_t count = 0;
	int err = trace_options_open(&flags->selection, path, &trace, &span, error);

	if (!err)
		err = baseline_sources_load(&flags->baseline, trace_header(trace), trace,
					    &baselines, error);
	if (!err) {
		struct progress *const progress = progress_start("Reading", trace);

		err = judge_trace(trace, span, baselines, flags->selection.tenant, &blames, &count,
				  error);
		progress_stop(progress);
	}
	if (!err)
		print(flags, trace_header(trace)->metric, blames, count);
	blames_free(blames, count);
	baselines_free(baselines);
	trace_close(trace);
	return err;
}

static int watch(struct monitor *monitor, struct judge *judge, int64_t duration_ns,
		 struct error *error)
{
	const int64_t steps = (duration_ns - 1) / INTERVAL_NS + 1;
	const int64_t step_ns = duration_ns / steps;
	struct sampler sampler = sampler_start(monitor, step_ns, steps * step_ns);
	struct interval *interval;
	int result;

	note(error, "Watching for %gs; Ctrl-C judges what was seen so far.",
	     seconds_of(duration_ns));
	while ((result = sampler_next(&sampler, &interval, error)) == 1)
		judge_add(judge, interval);
	return result;
}

static int print_watched(const struct blame_flags *flags, const struct judge *judge,
			 enum metric metric, struct error *error)
{
	const char *const glob = flags->selection.tenant;
	size_t count;
	struct blame *const blames = judge_all(judge, glob, &count);
	int err = 0;

	if (glob && !count)
		err = fail(error, -ENOENT,
			   "no tenant that ran matches '%s'; `cotenant top` lists them", glob);
	else
		print(flags, metric, blames, count);
	blames_free(blames, count);
	return err;
}

static int blame_host(const struct blame_flags *flags, struct error *error)
{
	struct monitor *monitor;
	struct baselines *baselines = NULL;
	struct judge *judge = NULL;
	int err;

	interrupt_catch();
	err = live_options_open(&flags->live, &monitor, error);
	if (!err)
		err = baseline_sources_load(&flags->baseline, monitor_header(monitor), NULL,
					    &baselines, error);
	if (!err) {
		judge = judge_new(monitor_header(monitor), baselines, JUDGE_ALL);
		err = watch(monitor, judge, flags->duration_ns, error);
	}
	if (!err)
		err = print_watched(flags, judge, monitor_header(monitor)->metric, error);
	judge_free(judge);
	baselines_free(baselines);
	monitor_close(monitor);
	return err;
}

int cmd_blame(int argc, char **argv, struct error *error)
{
	struct blame_flags flags = { .duration_ns = 10 * NS_PER_S };
	const struct option_spec options[OPTIONS_MAX] = {
		TRACE_OPTIONS(flags.selection),
		BASELINE_OPTIONS(flags.baseline),
		{ "duration", 'd', "DURATION", "Live: watch for this long (default: 10s)",
		  .given = &flags.live.given, .duration_ns = &flags.duration_ns },
		LIVE_OPTIONS(flags.live),
		OPTION_FORMAT("text|json", &flags.format),
	};
	const struct usage usage = {
		.synopsis = "[TRACE] [OPTION]...",
		.about = "Say who is slowed down, when, by whom, and what to do next: live, or in\n"
			 "a trace. The network is not attributed.",
		.example = "sudo cotenant blame\n"
			   "cotenant blame host.trace --tenant web-1 --from -15m",
		.operands.max = 1,
	};
	const struct arguments arguments = options_parse(&usage, options, argc, argv);
	const int err =
		live_options_check(&flags.live, &flags.selection, !arguments.operand_count, error);

	if (err)
		return err;
	return arguments.operand_count ? blame_file(&flags, arguments.operands[0], error)
				       : blame_host(&flags, error);
}
