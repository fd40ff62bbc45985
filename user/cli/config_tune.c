#include <math.h>
#include <string.h>

#include "user/base/clock.h"
#include "user/base/output.h"
#include "user/cli/config.h"
#include "user/cli/feature_options.h"
#include "user/views/text/tuning_result.h"

static int check_flags(const struct tuning_options *flags, const char *model, struct error *error)
{
	const enum measure measure = flags->measurer.measure;
	const char *const rendered = flags->invocation.rendered;

	if (!flags->invocation.command)
		return fail(error, -EINVAL, "there is no command to tune; give it after --");
	if (flags->measurer.tenant && measure != MEASURE_CPU && measure != MEASURE_CYCLES)
		return fail(error, -EINVAL, "--tenant needs --measure cpu or --measure cycles");
	if (flags->measurer.pattern && measure != MEASURE_PRINTED)
		return fail(error, -EINVAL, "--pattern needs --measure printed");
	if (flags->measurer.force_counters && measure != MEASURE_CYCLES)
		return fail(error, -EINVAL, "--force-counters needs --measure cycles");
	if (flags->trials && flags->trials < TRIALS_MIN)
		return fail(error, -EINVAL,
			    "an interval takes at least %d --trials; give 0 for none", TRIALS_MIN);
	if (rendered &&
	    (!strcmp(rendered, flags->journal) || output_would_replace(rendered, model) ||
	     output_would_replace(rendered, flags->journal)))
		return fail(error, -EINVAL,
			    "%s is the model or the journal; render to another file", rendered);
	return 0;
}

int config_tune(int argc, char **argv, struct error *error)
{
	struct tuning_options flags = { .journal = "tune.csv",
					.repeats = 1,
					.trials = 10,
					.seed = 1,
					.limit_ns = 600 * NS_PER_S,
					.error = NAN };
	struct option_list variables = { 0 };
	struct feature_options features = { 0 };
	unsigned measure = MEASURE_WALL, aim = 0;
	enum format format = FORMAT_TEXT;
	bool dry_run = false;
	const struct option_spec options[] = {
		{ "env", 0, "NAME=TEXT", "Set this variable; may be repeated", .list = &variables },
		{ "template", 0, "FILE", "Fill in this file before each run",
		  .text = &flags.invocation.template },
		{ "render", 0, "FILE", "Where to write the template once it is filled in",
		  .is_output = true, .text = &flags.invocation.rendered },
		{ "before", 0, "COMMAND", "Run this untimed before each measurement",
		  .text = &flags.invocation.before },
		{ "after", 0, "COMMAND", "Run this untimed after each measurement",
		  .text = &flags.invocation.after },
		{ "measure", 0, MEASURE_NAMES, "What to measure (default: the first)",
		  .choice = &measure },
		{ "tenant", 0, "NAME", "Count the CPU of this server, not of the command",
		  .text = &flags.measurer.tenant },
		{ "pattern", 0, "REGEX", "Its group is the printed number (default: the last line)",
		  .text = &flags.measurer.pattern },
		OPTION_FORCE_COUNTERS(&flags.measurer.force_counters, NULL),
		{ "repeat", 0, "N", "Keep the median of so many measurements (default: 1)",
		  .number = &flags.repeats, .min = 1, .max = 10000 },
		{ "timeout", 0, "DURATION", "Give up on a run that takes longer (default: 10m)",
		  .duration_ns = &flags.limit_ns },
		{ "aim", 0, "best|model",
		  "The best configuration, or an accurate model (default: the first)",
		  .choice = &aim },
		{ "maximize", 0, NULL, "More is better, as with a throughput",
		  .flag = &flags.maximize },
		FEATURE_OPTIONS(features),
		{ "runs", 0, "N", "Stop at so many configurations (default: 3 a feature)",
		  .number = &flags.runs, .min = 1, .max = SEARCH_RUNS_MAX },
		{ "duration", 'd', "DURATION", "Stop after this long",
		  .duration_ns = &flags.duration_ns },
		{ "error", 0, "SHARE", "Stop at this estimated error", .fraction = &flags.error },
		{ "default", 0, "FEATURE,...",
		  "Compare the winner with this (default: the plainest)", .text = &flags.standard,
		  .may_be_empty = true },
		{ "trials", 0, "N", "Pairs of runs for that comparison, or 0 (default: 10)",
		  .number = &flags.trials, .max = TRIALS_MAX },
		{ "output", 'o', "FILE", "The journal, to write and resume (default: tune.csv)",
		  .is_output = true, .text = &flags.journal },
		{ "dry-run", 0, NULL, "Only show what would be run", .flag = &dry_run },
		OPTION_SEED(&flags.seed),
		OPTION_FORMAT("text|csv|json", &format),
		{ 0 },
	};
	const struct usage usage = {
		.synopsis = "FEATURE_MODEL [OPTION]... -- COMMAND...",
		.about = "Run a command in valid configurations, each chosen by a model of the\n"
			 "runs so far, and then measure the best against the default. No shell is\n"
			 "used. In the commands, --env and the template:\n"
			 "  {{NAME}}         is 1 or 0, a number, or the chosen alternative\n"
			 "  {{NAME?ON:OFF}}  is one text or the other\n"
			 "  {{*}}            is all the selected features",
		.example =
			"cotenant config tune xz.uvl -- xz -kf -{{level}} '{{extreme?-e}}' a.tar\n"
			"cotenant config tune db.uvl --on durable --measure printed --maximize \\\n"
			"    --template db.conf.in --render db.conf --before ./restart -- ./bench",
		.options = options,
		.min_operands = 1,
		.max_operands = 1,
		.takes_command = true,
	};
	const struct arguments arguments = options_parse(&usage, argc, argv);
	struct tuning tuning = { 0 };
	int err;

	flags.invocation.command = arguments.command;
	flags.invocation.variables = variables.items;
	flags.invocation.variable_count = variables.count;
	flags.measurer.measure = measure;
	flags.for_model = aim;
	if (dry_run && format != FORMAT_TEXT)
		return fail(error, -EINVAL, "--dry-run prints commands; leave out --format");
	err = check_flags(&flags, arguments.operands[0], error);
	if (!err)
		err = feature_options_open(&features, arguments.operands[0], error);
	if (!err)
		err = tuning_open(&flags, features.space, &tuning, error);
	if (!err)
		err = dry_run ? tuning_print_preview(&tuning, error) : tuning_run(&tuning, error);
	if (tuning.finished)
		tuning_print_result(&tuning, format);
	tuning_close(&tuning);
	feature_options_close(&features);
	return err;
}
