#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "models/validation.h"
#include "user/base/error.h"
#include "user/base/memory.h"
#include "user/cli/commands.h"
#include "user/cli/progress.h"
#include "user/cli/training.h"

struct entrant {
	const struct ct_learner *learner;
	const char *settings[OPTION_REPEATS_MAX + 1];
	struct ct_scores scores;
	int err;
	struct ct_error error;
};

struct evaluation {
	struct training training;
	const char *test_path, *leave_out;
	uint64_t folds;
	struct dataset test;
	size_t groups[2], group_count;
	struct entrant *entrants;
	size_t entrant_count;
};

static int enter_learners(struct evaluation *eval, const char *names, struct error *error)
{
	char *const copy = xstrdup(names), *rest = copy;
	struct ct_error cause;
	int err;

	do {
		struct entrant *const entrant = APPEND(eval->entrants, eval->entrant_count);

		err = ct_learner_find(strsep(&rest, ","), &entrant->learner, &cause);
	} while (!err && rest);
	free(copy);
	return err ? fail(error, err, "%s", cause.message) : 0;
}

static bool anyone_takes(const struct evaluation *eval, const char *setting)
{
	for (size_t i = 0; i < eval->entrant_count; i++)
		if (ct_learner_setting(eval->entrants[i].learner, setting) != CT_NOT_FOUND)
			return true;
	return false;
}

/* A setting goes to the learners that have it. If none does, the first refuses it. */
static int deal_settings(const struct evaluation *eval, struct entrant *entrant,
			 struct error *error)
{
	const struct option_list *const all = &eval->training.settings;

	for (size_t i = 0, count = 0; i < all->count; i++)
		if (ct_learner_setting(entrant->learner, all->items[i]) != CT_NOT_FOUND ||
		    !anyone_takes(eval, all->items[i]))
			entrant->settings[count++] = all->items[i];
	return training_check(entrant->learner->name, entrant->settings, error);
}

/* A table of pairs names a workload in either role. */
static int find_groups(struct evaluation *eval, struct error *error)
{
	const struct table_file *const file = eval->training.data.file;
	int err;

	if (strcasecmp(eval->leave_out, "workload") || table_file_find(file, "workload") >= 0) {
		eval->group_count = 1;
		return table_file_require(file, eval->leave_out, &eval->groups[0], error);
	}
	eval->group_count = 2;
	err = table_file_require(file, "victim", &eval->groups[0], error);
	return err ? err : table_file_require(file, "aggressor", &eval->groups[1], error);
}

static int load(struct evaluation *eval, const char *path, struct error *error)
{
	struct dataset_rules test_rules = eval->training.rules;
	int err;

	eval->training.rules.text_column = eval->leave_out;
	err = training_load(&eval->training, path, error);
	if (err)
		return err;
	test_rules.training = &eval->training.data;
	if (eval->test_path)
		return training_read_other(eval->test_path, eval->training.features, &test_rules,
					   &eval->test, error);
	return eval->leave_out ? find_groups(eval, error) : 0;
}

static int validate(const struct evaluation *eval, struct entrant *entrant)
{
	const struct ct_table *const table = eval->training.data.table;
	const struct ct_fit_options options =
		training_fit_options(&eval->training, entrant->learner->name, entrant->settings);
	struct ct_scores *const scores = &entrant->scores;

	if (eval->test_path)
		return ct_validate_test(table, eval->test.table, &options, scores, &entrant->error);
	if (eval->leave_out)
		return ct_validate_groups(table, eval->groups, eval->group_count, &options, scores,
					  &entrant->error);
	return ct_validate_folds(table, eval->folds, &options, scores, &entrant->error);
}

/* A fault of the table stops every learner with the same words, and is said once. */
static int say_refusal(const struct evaluation *eval, const struct entrant *entrant,
		       struct error *error)
{
	const char *const name = eval->training.data.name, *const message = entrant->error.message;

	if (entrant > eval->entrants && !strcmp(message, entrant[-1].error.message))
		return entrant->err;
	if (eval->test_path)
		return fail(error, entrant->err, "testing %s on %s: %s", name, eval->test.name,
			    message);
	return fail(error, entrant->err, "%s: %s", name, message);
}

/* Such as "gp: 7, boost: 3", or NULL. The caller frees it. */
static char *choices_text(const struct ct_scores *scores)
{
	char *text = NULL;

	for (size_t i = 0; i < scores->choice_count; i++) {
		char *const earlier = text;

		text = xasprintf("%s%s%s: %zu", i ? earlier : "", i ? ", " : "",
				 scores->choices[i].name, scores->choices[i].rounds);
		free(earlier);
	}
	return text;
}

static char *choices_json(const struct ct_scores *scores)
{
	json_t *const object = json_object();
	char *text;

	for (size_t i = 0; i < scores->choice_count; i++)
		json_object_set_new(object, scores->choices[i].name,
				    json_integer((json_int_t)scores->choices[i].rounds));
	text = json_dumps(object, 0);
	json_decref(object);
	return text;
}

static void print_entrant(struct rows *rows, enum format format, const struct entrant *entrant)
{
	const struct ct_scores *const scores = &entrant->scores;
	const double figures[] = { scores->correlation, scores->mae,        scores->rmse,
				   scores->rrse,        scores->mean_fault, scores->median_fault,
				   scores->baseline_mae };
	const bool nested = format == FORMAT_JSON && scores->choice_count;
	char *const choices = nested ? choices_json(scores) : choices_text(scores);

	rows_text(rows, entrant->learner->name);
	rows_integer(rows, (int64_t)scores->rows);
	for (size_t i = 0; i < COUNT_OF(figures); i++)
		rows_real(rows, entrant->err ? NAN : figures[i]);
	if (nested && choices)
		rows_verbatim(rows, choices);
	else
		rows_text(rows, choices);
	rows_text(rows, entrant->err ? entrant->error.message : NULL);
	free(choices);
}

static void print_footer(const struct evaluation *eval, double baseline)
{
	printf("\nAlways guessing the training median gives an MAE of %.*f.\n",
	       rows_decimals(baseline), baseline);
	for (size_t i = 0; i < eval->entrant_count; i++) {
		char *const choices = choices_text(&eval->entrants[i].scores);

		if (choices)
			printf("How often %s chose each: %s.\n", eval->entrants[i].learner->name,
			       choices);
		free(choices);
	}
}

static void print_results(const struct evaluation *eval, double baseline, enum format format)
{
	const int decimals = rows_decimals(baseline);
	const struct column columns[] = {
		{ "learner", "LEARNER", COLUMN_TEXT, 0 },
		{ "rows", "ROWS", COLUMN_NUMBER, 0 },
		{ "correlation", "CORRELATION", COLUMN_NUMBER, 4 },
		{ "mae", "MAE", COLUMN_NUMBER, decimals },
		{ "rmse", "RMSE", COLUMN_NUMBER, decimals },
		{ "rrse", "RRSE", COLUMN_PERCENT, 1 },
		{ "mean_fault", "MEAN FAULT", COLUMN_PERCENT, 1 },
		{ "median_fault", "MEDIAN FAULT", COLUMN_PERCENT, 1 },
		{ "baseline_mae", NULL, COLUMN_NUMBER, 0 },
		{ "chosen", NULL, COLUMN_TEXT, 0 },
		{ "error", NULL, COLUMN_TEXT, 0 },
	};
	const struct rows_layout layout = { .columns = columns,
					    .column_count = COUNT_OF(columns),
					    .key = "results" };
	struct rows *const rows = rows_begin(stdout, format, &layout);

	for (size_t i = 0; i < eval->entrant_count; i++)
		print_entrant(rows, format, &eval->entrants[i]);
	rows_end(rows);
	if (format == FORMAT_TEXT)
		print_footer(eval, baseline);
}

/* A learner that refuses fails the command, but the others' scores are still printed. */
static int compete(struct evaluation *eval, enum format format, struct error *error)
{
	const struct ct_scores *scored = NULL;
	int err = 0;

	for (size_t i = 0; i < eval->entrant_count; i++) {
		struct entrant *const entrant = &eval->entrants[i];
		struct progress *const progress = progress_start(entrant->learner->name, NULL);

		entrant->err = validate(eval, entrant);
		progress_stop(progress);
		if (entrant->err)
			err = say_refusal(eval, entrant, error);
		else
			scored = &entrant->scores;
	}
	if (scored && scored->unseen_cells)
		note(error,
		     "%s: taking as missing the held-out cells whose level no training row had: "
		     "%zu, "
		     "such as '%s' in column '%s'",
		     eval->test_path ? eval->test.name : eval->training.data.name,
		     scored->unseen_cells, scored->unseen_level, scored->unseen_column);
	if (scored)
		print_results(eval, scored->baseline_mae, format);
	return err;
}

static int prepare(struct evaluation *eval, const char *learners, const char *path,
		   struct error *error)
{
	int err;

	if (!!eval->test_path + !!eval->folds + !!eval->leave_out != 1)
		return fail(error, -EINVAL,
			    "say which rows to hold out with exactly one of --test DATA, "
			    "--folds K and --leave-out workload");
	err = enter_learners(eval, learners, error);
	for (size_t i = 0; !err && i < eval->entrant_count; i++)
		err = deal_settings(eval, &eval->entrants[i], error);
	return err ? err : load(eval, path, error);
}

int cmd_eval(int argc, char **argv, struct error *error)
{
	struct evaluation eval = { .training = TRAINING_DEFAULTS };
	enum format format = FORMAT_TEXT;
	const char *learners = NULL;
	const struct option_spec options[] = {
		{ "test", 0, "DATA", "Score the rows of another table", .text = &eval.test_path },
		{ "folds", 0, "K", "Cross-validate with K folds", .number = &eval.folds, .min = 2,
		  .max = CT_ROWS_MAX },
		{ "leave-out", 0, "COLUMN",
		  "Hold out each `workload` in turn, or a column's values",
		  .text = &eval.leave_out },
		{ "learner", 0, "NAME,...", "The learners to score (default: auto)",
		  .text = &learners },
		TRAINING_OPTIONS(eval.training),
		OPTION_FORMAT("text|csv|json", &format),
		{ 0 },
	};
	const struct usage usage = {
		.synopsis = "DATA (--test DATA | --folds K | --leave-out workload) [OPTION]...",
		.about = "Score learners side by side on rows that they have not "
			 "seen.\n\n" LEARNERS_ABOUT,
		.example = "cotenant eval features.csv --folds 10 --learner bagging,reptree,cart",
		.options = options,
		.min_operands = 1,
		.max_operands = 1,
	};
	const struct arguments arguments = options_parse(&usage, argc, argv);
	int err = prepare(&eval, learners, arguments.operands[0], error);

	if (!err)
		err = compete(&eval, format, error);
	free(eval.entrants);
	dataset_release(&eval.test);
	training_release(&eval.training);
	return err;
}
