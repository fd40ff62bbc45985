#include "user/views/top/top.h"

#include <math.h>
#include <unistd.h>

#include "user/base/clock.h"
#include "user/cli/baseline_options.h"
#include "user/cli/commands.h"
#include "user/cli/live_options.h"
#include "user/cli/trace_options.h"

struct top_flags {
	struct trace_options selection;
	struct baseline_sources baseline;
	struct model_options prediction;
	struct live_options live;
	int64_t interval_ns, duration_ns;
	enum format format;
	bool plain; /* A format was asked for. */
	struct top_view view;
};

static int show(struct playback *playback, const struct top_flags *flags, struct error *error)
{
	struct top_view view = flags->view;

	view.tenant = flags->selection.tenant;
	if (!view.order.column)
		view.order = (struct top_order){ top_column_of_harm(playback->header->metric),
						 .harmed_first = true };
	if (!top_column_applies(view.order.column, playback))
		return fail(error, -EINVAL,
			    "--sort: there is no %s among these measurements; try degr",
			    view.order.column->plain.key);
	if (!flags->plain && isatty(STDIN_FILENO) && isatty(STDOUT_FILENO))
		return top_screen(playback, &view, error);
	return top_plain(playback, &view, flags->format, error);
}

static int replay(const struct top_flags *flags, struct error *error)
{
	struct trace_reader *trace = NULL;
	struct baselines *baselines = NULL;
	struct playback playback = { 0 };
	struct span span;
	int err = trace_options_open(&flags->selection, flags->view.title, &trace, &span, error);

	if (!err)
		err = model_options_load(&flags->prediction, &flags->baseline, trace_header(trace),
					 trace, &baselines, error);
	if (!err)
		err = playback_replay(&playback, trace, span, baselines, error);
	if (!err)
		err = show(&playback, flags, error);
	playback_release(&playback);
	baselines_free(baselines);
	trace_close(trace);
	return err;
}

static int watch(const struct top_flags *flags, struct error *error)
{
	struct monitor *monitor = NULL;
	struct baselines *baselines = NULL;
	struct playback playback;
	int err = live_options_open(&flags->live, &monitor, error);

	if (!err)
		err = model_options_load(&flags->prediction, &flags->baseline,
					 monitor_header(monitor), NULL, &baselines, error);
	if (!err) {
		playback_live(&playback, monitor, flags->interval_ns, flags->duration_ns,
			      baselines);
		err = show(&playback, flags, error);
		playback_release(&playback);
	}
	baselines_free(baselines);
	monitor_close(monitor);
	return err;
}

int cmd_top(int argc, char **argv, struct error *error)
{
	struct top_flags flags = { .prediction.error_max = NAN,
				   .interval_ns = NS_PER_S,
				   .duration_ns = INT64_MAX,
				   .view.read_time = trace_options_time };
	const char *sort = NULL;
	const struct option_spec options[OPTIONS_MAX] = {
		{ "sort", 's', "COLUMN", "By this heading (default: the most harmed first)",
		  .text = &sort },
		TRACE_OPTIONS(flags.selection),
		BASELINE_OPTIONS(flags.baseline),
		MODEL_OPTIONS(flags.prediction),
		{ "interval", 'i', "DURATION", "Live: the length of an interval (default: 1s)",
		  .given = &flags.live.given, .duration_ns = &flags.interval_ns,
		  .min = 10 * NS_PER_MS },
		{ "duration", 'd', "DURATION",
		  "Live: stop after this long (default: at q or Ctrl-C)",
		  .given = &flags.live.given, .duration_ns = &flags.duration_ns },
		LIVE_OPTIONS(flags.live),
		{ "format", 0, "text|csv|json",
		  "Print lines (default: the screen, or text in a pipe)", .given = &flags.plain,
		  .format = &flags.format },
	};
	const struct usage usage = {
		.synopsis = "[TRACE] [OPTION]...",
		.about = "Show who is slowed down, by how much and by whom: live, or in a trace.\n"
			 "Press ? for the keys.",
		.example = "sudo cotenant top\ncotenant top host.trace --from -5m",
		.operands.max = 1,
	};
	const struct arguments arguments = options_parse(&usage, options, argc, argv);
	const int err =
		live_options_check(&flags.live, &flags.selection, !arguments.operand_count, error);

	if (err)
		return err;
	if (sort && !(flags.view.order.column = top_column_named(sort)))
		return fail(error, -EINVAL,
			    "--sort: cannot sort by '%s'; give a heading such as cpu, wait, "
			    "degr or tenant",
			    sort);
	if (!arguments.operand_count)
		return watch(&flags, error);
	flags.view.title = arguments.operands[0];
	return replay(&flags, error);
}
