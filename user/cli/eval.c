#include "user/cli/commands.h"
#include "user/cli/progress.h"
#include "user/cli/training_options.h"
#include "user/views/text/evaluation_scores.h"

/* A learner that refuses fails the command, but the others' scores are still printed. */
static int score_all(struct evaluation *eval, enum format format, struct error *error)
{
	const struct ct_scores *scored = NULL;
	int err = 0;

	for (size_t i = 0; i < eval->result_count; i++) {
		struct learner_result *const result = &eval->results[i];
		struct progress *const progress = progress_start(result->learner->name, NULL);

		if (evaluation_score(eval, result, error))
			err = result->err;
		else
			scored = &result->scores;
		progress_stop(progress);
	}
	if (scored && scored->unseen_cells)
		note(error,
		     "%s: taking as missing the held-out cells whose level no training row had: "
		     "%zu, such as '%s' in column '%s'",
		     eval->test_path ? eval->test.name : eval->training.data.name,
		     scored->unseen_cells, scored->unseen_level, scored->unseen_column);
	if (scored)
		evaluation_scores_print(eval, scored->baseline_mae, format);
	return err;
}

int cmd_eval(int argc, char **argv, struct error *error)
{
	struct evaluation eval = { .training = { .seed = 1 } };
	struct option_list settings = { 0 }, ignored = { 0 };
	enum format format = FORMAT_TEXT;
	const char *learners = NULL;
	const struct option_spec options[OPTIONS_MAX] = {
		{ "test", 0, "DATA", "Score the rows of another table", .text = &eval.test_path },
		{ "folds", 0, "K", "Cross-validate with K folds", .number = &eval.folds, .min = 2,
		  .max = CT_ROWS_MAX },
		{ "leave-out", 0, "COLUMN",
		  "Hold out each `workload` in turn, or a column's values",
		  .text = &eval.leave_out },
		{ "learner", 0, "NAME,...", "The learners to score (default: auto)",
		  .text = &learners },
		TRAINING_OPTIONS(eval.training, settings, ignored),
		OPTION_FORMAT("text|csv|json", &format),
	};
	const struct usage usage = {
		.synopsis = "DATA (--test DATA | --folds K | --leave-out workload) [OPTION]...",
		.about = "Score learners side by side on rows that they have not "
			 "seen.\n\n" LEARNERS_ABOUT,
		.example = "cotenant eval features.csv --folds 10 --learner bagging,reptree,cart",
		.operands = { .min = 1, .max = 1 },
	};
	const struct arguments arguments = options_parse(&usage, options, argc, argv);
	int err;

	if (!!eval.test_path + !!eval.folds + !!eval.leave_out != 1)
		return fail(error, -EINVAL,
			    "say which rows to hold out with exactly one of --test DATA, --folds K "
			    "and --leave-out workload");
	eval.training.ignored = ignored.items;
	eval.training.ignored_count = ignored.count;
	err = evaluation_set_learners(&eval, learners, settings.items, settings.count, error);
	if (!err)
		err = evaluation_load(&eval, arguments.operands[0], error);
	if (!err)
		err = score_all(&eval, format, error);
	evaluation_release(&eval);
	return err;
}
