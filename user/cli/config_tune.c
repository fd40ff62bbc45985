#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "user/base/clock.h"
#include "user/base/error.h"
#include "user/base/interrupt.h"
#include "user/base/memory.h"
#include "user/base/output.h"
#include "user/base/text.h"
#include "user/cli/config.h"
#include "user/cli/feature_options.h"
#include "user/views/text/tuning_result.h"

enum aim {
	AIM_BEST,
	AIM_MODEL,
};

struct flags {
	struct recipe_options recipe;
	struct meter_options meter;
	const char *journal, *standard;
	uint64_t runs, repeats, trials, seed;
	int64_t duration_ns, limit_ns;
	double error;
	unsigned aim;
	bool maximize, dry_run;
	enum format format;
};

struct session {
	const struct feature_model *model;
	struct recipe recipe;
	struct rendered_file rendered;
	struct journal journal;
	struct tuning tuning;
	bool *standard;
	char *setup;
};

static int check_flags(const struct flags *flags, const char *model, struct error *error)
{
	const enum measure measure = flags->meter.measure;
	const char *const rendered = flags->recipe.rendered;

	if (!flags->recipe.command)
		return fail(error, -EINVAL, "there is no command to tune; give it after --");
	if (flags->meter.tenant && measure != MEASURE_CPU && measure != MEASURE_CYCLES)
		return fail(error, -EINVAL, "--tenant needs --measure cpu or --measure cycles");
	if (flags->meter.pattern && measure != MEASURE_PRINTED)
		return fail(error, -EINVAL, "--pattern needs --measure printed");
	if (flags->meter.force_counters && measure != MEASURE_CYCLES)
		return fail(error, -EINVAL, "--force-counters needs --measure cycles");
	if (flags->dry_run && flags->format != FORMAT_TEXT)
		return fail(error, -EINVAL, "--dry-run prints commands; leave out --format");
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

static int choose_default(struct session *session, const char *list, struct error *error)
{
	session->standard = xcalloc(session->model->feature_count, sizeof(bool));
	if (list)
		return forcing_select(session->model, "--default", list, session->standard, error);
	plainest_configuration(session->tuning.search.space, session->standard);
	return 0;
}

/* Runs and writes nothing. Close the session even after an error. */
static int session_open(const struct flags *flags, struct space *space, struct session *session,
			struct error *error)
{
	const enum search_aim best = flags->maximize ? SEARCH_MAXIMUM : SEARCH_MINIMUM;
	struct recipe tried;
	int err;

	session->model = space_model(space);
	session->tuning = (struct tuning){
		.search = { session->model, space, flags->aim == AIM_MODEL ? SEARCH_MODEL : best,
			    flags->seed },
		.maximize = flags->maximize,
		.runner = { session->model, &session->recipe, NULL, flags->limit_ns,
			    &session->rendered, &session->journal.fingerprint },
		.journal = &session->journal,
		.repeats = flags->repeats,
		.runs = flags->runs ? flags->runs : tuning_usual_runs(space),
		.duration_ns = flags->duration_ns,
		.error = flags->error,
	};
	err = choose_default(session, flags->standard, error);
	if (!err)
		err = recipe_read(&flags->recipe, &session->recipe, error);
	if (err)
		return err;
	err = recipe_fill(&session->recipe, session->model, session->standard, &tried, error);
	recipe_release(&tried);
	session->setup = setup_digest(&session->recipe, &flags->meter);
	session->journal = (struct journal){ .path = flags->journal,
					     .model = session->model,
					     .target = measure_column(flags->meter.measure),
					     .setup = session->setup,
					     .recipe = &session->recipe };
	return err ? err : journal_read(&session->journal, error);
}

static void session_close(struct session *session)
{
	meter_close(session->tuning.runner.meter);
	journal_close(&session->journal);
	recipe_release(&session->recipe);
	free(session->standard);
	free(session->setup);
}

static int show(const struct session *session, const char *label, const bool *selected,
		struct error *error)
{
	char *const text = configuration_text(session->model, selected);
	char *const printable = text_printable(text);
	struct recipe filled;
	const int err = recipe_fill(&session->recipe, session->model, selected, &filled, error);

	if (!err) {
		printf("\n%s: %s\n", label, printable);
		recipe_print(&filled, stdout);
	}
	recipe_release(&filled);
	free(printable);
	free(text);
	return err;
}

static int dry_run(const struct session *session, const struct flags *flags, struct error *error)
{
	const struct tuning *const tuning = &session->tuning;
	const struct journal *const journal = &session->journal;
	const size_t left = tuning->runs - MIN(journal->count, tuning->runs);
	const uint64_t ending =
		flags->trials ? (uint64_t)FINALISTS_MAX * PLAY_OFF_ROUNDS + 2 * flags->trials : 0;
	bool *const next = xcalloc(session->model->feature_count, sizeof(*next));
	double estimated_error;
	int err = 0;

	printf("The journal has %zu of %zu runs. With repeats and trials, the command would start "
	       "at most %" PRIu64 " times.\n",
	       journal->count, tuning->runs, left * flags->repeats + ending);
	if (left && search_next(&tuning->search, journal->runs, journal->count, next,
				&estimated_error, error))
		err = show(session, "The next run", next, error);
	free(next);
	return err ? err : show(session, "The default", session->standard, error);
}

static int tune_and_compare(const struct session *session, const struct flags *flags,
			    struct error *error)
{
	struct tuning_result result = { .journal = &session->journal,
					.maximize = flags->maximize,
					.standard = session->standard };
	struct comparison comparison;
	const bool *winner;
	int err;

	if (session->journal.count)
		note(error, "resuming after run %zu of %s", session->journal.count, flags->journal);
	err = tuning_run(&session->tuning, &result.tuned, error);
	if (err)
		return err;
	if (!result.tuned.winner)
		return fail(
			error, -ECHILD,
			"no run succeeded; see with --dry-run what is run, mend it, and remove %s",
			flags->journal);
	err = flags->trials ? tuning_play_off(&session->tuning, &result.tuned, error) : 0;
	if (err)
		return err;
	winner = result.tuned.winner->selected;
	if (flags->trials && configurations_differ(session->model, winner, session->standard)) {
		note(error, "measuring the winner against the default, %" PRIu64 " times each",
		     flags->trials);
		result.comparison = &comparison;
		err = comparison_run(&session->tuning.runner, winner, session->standard,
				     flags->trials, &comparison, error);
	}
	if (!err)
		tuning_result_print(&result, stdout, flags->format);
	return err;
}

static int run(struct session *session, const struct flags *flags, struct error *error)
{
	int err, saved = 0, restored;

	interrupt_catch();
	err = journal_check_writable(&session->journal, error);
	if (!err)
		err = meter_open(&flags->meter, &session->tuning.runner.meter, error);
	if (!err)
		err = rendered_file_open(flags->recipe.rendered, &session->rendered, error);
	if (err)
		return err;
	err = tune_and_compare(session, flags, error);
	if (err == -EINTR)
		fail(error, err,
		     "interrupted; the finished runs are in %s, and the same command does the rest",
		     flags->journal);
	if (session->journal.fingerprint.narrowed)
		saved = journal_save(&session->journal, error);
	restored = rendered_file_close(&session->rendered, error);
	if (!err)
		err = saved;
	return err ? err : restored;
}

int config_tune(int argc, char **argv, struct error *error)
{
	struct flags flags = { .journal = "tune.csv",
			       .repeats = 1,
			       .trials = 10,
			       .seed = 1,
			       .limit_ns = 600 * NS_PER_S,
			       .error = NAN };
	struct option_list variables = { 0 };
	struct forcing forcing = { 0 };
	unsigned measure = MEASURE_WALL;
	const struct option_spec options[] = {
		{ "env", 0, "NAME=TEXT", "Set this variable; may be repeated", .list = &variables },
		{ "template", 0, "FILE", "Fill in this file before each run",
		  .text = &flags.recipe.template },
		{ "render", 0, "FILE", "Where to write the template once it is filled in",
		  .is_output = true, .text = &flags.recipe.rendered },
		{ "before", 0, "COMMAND", "Run this untimed before each measurement",
		  .text = &flags.recipe.before },
		{ "after", 0, "COMMAND", "Run this untimed after each measurement",
		  .text = &flags.recipe.after },
		{ "measure", 0, MEASURE_NAMES, "What to measure (default: the first)",
		  .choice = &measure },
		{ "tenant", 0, "NAME", "Count the CPU of this server, not of the command",
		  .text = &flags.meter.tenant },
		{ "pattern", 0, "REGEX", "Its group is the printed number (default: the last line)",
		  .text = &flags.meter.pattern },
		OPTION_FORCE_COUNTERS(&flags.meter.force_counters, NULL),
		{ "repeat", 0, "N", "Keep the median of so many measurements (default: 1)",
		  .number = &flags.repeats, .min = 1, .max = 10000 },
		{ "timeout", 0, "DURATION", "Give up on a run that takes longer (default: 10m)",
		  .duration_ns = &flags.limit_ns },
		{ "aim", 0, "best|model",
		  "The best configuration, or an accurate model (default: the first)",
		  .choice = &flags.aim },
		{ "maximize", 0, NULL, "More is better, as with a throughput",
		  .flag = &flags.maximize },
		FORCING_OPTIONS(forcing),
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
		{ "dry-run", 0, NULL, "Only show what would be run", .flag = &flags.dry_run },
		OPTION_SEED(&flags.seed),
		OPTION_FORMAT("text|csv|json", &flags.format),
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
	struct session session = { 0 };
	int err;

	flags.recipe.command = arguments.command;
	flags.recipe.variables = variables.items;
	flags.recipe.variable_count = variables.count;
	flags.meter.measure = measure;
	err = check_flags(&flags, arguments.operands[0], error);
	if (!err)
		err = forcing_open(&forcing, arguments.operands[0], error);
	if (!err)
		err = session_open(&flags, forcing.space, &session, error);
	if (!err)
		err = flags.dry_run ? dry_run(&session, &flags, error)
				    : run(&session, &flags, error);
	session_close(&session);
	forcing_close(&forcing);
	return err;
}
