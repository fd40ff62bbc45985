#include "user/views/text/evaluation_scores.h"

#include <math.h>
#include <stdlib.h>

#include "user/base/memory.h"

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

static void print_result(struct rows *rows, enum format format, const struct learner_result *result)
{
	const struct ct_scores *const scores = &result->scores;
	const double figures[] = { scores->correlation, scores->mae,        scores->rmse,
				   scores->rrse,        scores->mean_fault, scores->median_fault,
				   scores->baseline_mae };
	const bool nested = format == FORMAT_JSON && scores->choice_count;
	char *const choices = nested ? choices_json(scores) : choices_text(scores);

	rows_text(rows, result->learner->name);
	rows_integer(rows, (int64_t)scores->rows);
	for (size_t i = 0; i < COUNT_OF(figures); i++)
		rows_real(rows, result->err ? NAN : figures[i]);
	if (nested && choices)
		rows_verbatim(rows, choices);
	else
		rows_text(rows, choices);
	rows_text(rows, result->err ? result->error.message : NULL);
	free(choices);
}

static void print_footer(const struct evaluation *eval, double baseline)
{
	printf("\nAlways guessing the training median gives an MAE of %.*f.\n",
	       rows_decimals(baseline), baseline);
	for (size_t i = 0; i < eval->result_count; i++) {
		char *const choices = choices_text(&eval->results[i].scores);

		if (choices)
			printf("How often %s chose each: %s.\n", eval->results[i].learner->name,
			       choices);
		free(choices);
	}
}

void evaluation_scores_print(const struct evaluation *eval, double baseline, enum format format)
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
	struct rows *const rows = ROWS_BEGIN(stdout, format, columns, "results", NULL);

	for (size_t i = 0; i < eval->result_count; i++)
		print_result(rows, format, &eval->results[i]);
	rows_end(rows);
	if (format == FORMAT_TEXT)
		print_footer(eval, baseline);
}
