#include "user/views/text/tuning_result.h"

#include <math.h>
#include <stdlib.h>

#include "user/base/memory.h"
#include "user/base/text.h"

static const struct {
	const char *key, *phrase;
} stops[] = {
	[STOP_RUNS] = { "runs", "the budget of runs is spent" },
	[STOP_DURATION] = { "duration", "the time is up" },
	[STOP_ERROR] = { "error", "the estimated error is low enough" },
	[STOP_EXHAUSTED] = { "exhausted", "every configuration has been run" },
};

static size_t count_of(const struct journal *journal, enum outcome outcome)
{
	size_t count = 0;

	for (size_t i = 0; i < journal->count; i++)
		count += journal->outcomes[i] == outcome;
	return count;
}

static json_t *configuration_json(const struct journal *journal, const bool *selected)
{
	char *const text = configuration_text(journal->model, selected);
	json_t *const json = json_text(text);

	free(text);
	return json;
}

static json_t *comparison_json(const struct comparison *comparison)
{
	if (!comparison)
		return json_null();
	return json_pack("{sI so so so so so sb}", "trials", (json_int_t)comparison->trials,
			 "winner", json_known(comparison->winner), "default",
			 json_known(comparison->standard), "change",
			 json_known(comparison->change.value), "low",
			 json_known(comparison->change.low), "high",
			 json_known(comparison->change.high), "relative", comparison->relative);
}

static json_t *summary_json(const struct tuning_result *result)
{
	const struct journal *const journal = result->journal;
	const struct search_run *const winner = result->tuned.winner;

	return json_pack(
		"{ss sI sI sI ss so so so so}", "measure", journal->target, "runs",
		(json_int_t)journal->count, "failed", (json_int_t)count_of(journal, OUTCOME_FAILED),
		"hung", (json_int_t)count_of(journal, OUTCOME_HUNG), "stopped",
		stops[result->tuned.stop].key, "winner",
		configuration_json(journal, winner->selected), "value", json_known(winner->value),
		"default", configuration_json(journal, result->standard), "comparison",
		comparison_json(result->comparison));
}

static void print_curve(const struct tuning_result *result, FILE *stream, enum format format)
{
	const struct column columns[] = {
		{ "runs", "RUNS", COLUMN_NUMBER, 0 },
		{ "best", "BEST SO FAR", COLUMN_NUMBER,
		  rows_decimals(result->tuned.winner->value) },
		{ "error", "ESTIMATED ERROR", COLUMN_PERCENT, 1 },
	};
	const struct rows_layout layout = { columns, COUNT_OF(columns), "curve",
					    format == FORMAT_JSON ? summary_json(result) : NULL };
	struct rows *const rows = rows_begin(stream, format, &layout);

	for (size_t i = 0; i < result->tuned.point_count; i++) {
		rows_integer(rows, (int64_t)result->tuned.curve[i].runs);
		rows_real(rows, result->tuned.curve[i].best);
		rows_real(rows, result->tuned.curve[i].error);
	}
	rows_end(rows);
}

static void print_configuration(FILE *stream, const char *label, const struct journal *journal,
				const bool *selected)
{
	char *const text = configuration_text(journal->model, selected);
	char *const printable = text_printable(text);

	fprintf(stream, "%-8s %s\n", label, *printable ? printable : "(no feature)");
	free(printable);
	free(text);
}

static const char *verdict(const struct tuning_result *result)
{
	const struct measurement change = result->comparison->change;

	if (isnan(change.low))
		return "Too few trials succeeded for an interval.";
	if (!differs_from_zero(change))
		return "The two cannot be told apart.";
	return (change.value > 0) == result->maximize ? "The winner is better."
						      : "The default is better: keep it.";
}

static void print_comparison(const struct tuning_result *result, FILE *stream)
{
	const struct comparison *const comparison = result->comparison;
	const struct measurement change = comparison->change;
	const int decimals = rows_decimals(comparison->winner);
	const int change_decimals = comparison->relative ? 1 : decimals;
	const double scale = comparison->relative ? 100 : 1;
	const char *const unit = comparison->relative ? "%" : "";

	if (!comparison->trials) {
		fputs("\nThe two could not be compared, since one of them kept failing.\n", stream);
		return;
	}
	fprintf(stream,
		"\nMeasured again in %zu alternating trials, %s is %.*f against the default's "
		"%.*f:\n",
		comparison->trials, result->journal->target, decimals, comparison->winner, decimals,
		comparison->standard);
	fprintf(stream, "a change of %+.*f%s", change_decimals, scale * change.value, unit);
	if (!isnan(change.low))
		fprintf(stream, " (95%% from %+.*f%s to %+.*f%s)", change_decimals,
			scale * change.low, unit, change_decimals, scale * change.high, unit);
	fprintf(stream, ". %s\n", verdict(result));
}

void tuning_result_print(const struct tuning_result *result, FILE *stream, enum format format)
{
	const struct journal *const journal = result->journal;
	const bool *const winner = result->tuned.winner->selected;

	print_curve(result, stream, format);
	if (format != FORMAT_TEXT)
		return;
	fprintf(stream, "\nStopped at run %zu (%zu failed, %zu hung): %s.\n\n", journal->count,
		count_of(journal, OUTCOME_FAILED), count_of(journal, OUTCOME_HUNG),
		stops[result->tuned.stop].phrase);
	print_configuration(stream, "winner", journal, winner);
	print_configuration(stream, "default", journal, result->standard);
	if (result->comparison)
		print_comparison(result, stream);
	else if (!configurations_differ(journal->model, winner, result->standard))
		fputs("\nThe default is the winner.\n", stream);
}
