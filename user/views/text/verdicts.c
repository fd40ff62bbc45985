#include "user/views/text/verdicts.h"

#include <stdlib.h>

#include "user/base/memory.h"

static const char *shared_name(const struct suspect *suspect)
{
	return suspect->shares_cpu ? "cpu" : "cache";
}

static const char *evidence_name(const struct suspect *suspect)
{
	return suspect->steady ? "presence" : "timing";
}

static void print_suspects(const struct blame *blame)
{
	static const struct column columns[] = {
		{ .heading = "" }, /* Indents the table. */
		{ .heading = "SUSPECT" },
		{ .heading = "SCORE", .style = COLUMN_NUMBER, .decimals = 2 },
		{ .heading = "BY" },
		{ .heading = "CPUS THEN", .style = COLUMN_NUMBER, .decimals = 2 },
		{ .heading = "OTHERWISE", .style = COLUMN_NUMBER, .decimals = 2 },
		{ .heading = "SHARED" },
	};
	struct rows *const rows = ROWS_BEGIN(stdout, FORMAT_TEXT, columns, NULL, NULL);

	for (size_t i = 0; i < blame->suspect_count; i++) {
		const struct suspect *const suspect = &blame->suspects[i];

		rows_text(rows, "");
		rows_text(rows, suspect->tenant->name);
		rows_real(rows, suspect->score);
		rows_text(rows, evidence_name(suspect));
		rows_real(rows, suspect->cpus_bad);
		rows_real(rows, suspect->cpus_good);
		rows_text(rows, shared_name(suspect));
	}
	rows_end(rows);
}

static void print_verdict(const struct blame *blame)
{
	const char *const name = blame->victim->name;
	char *const text = blame_text(blame);

	if (blame->verdict == VERDICT_NEIGHBOUR)
		line_print(stdout, "%s is slowed by %s", name, blame->suspects[0].tenant->name);
	else
		line_print(stdout, blame->verdict == VERDICT_UNHARMED ? "%s" : "%s is slowed",
			   name);
	line_print(stdout, "  %s", text);
	if (blame->suspect_count)
		print_suspects(blame);
	putchar('\n');
	free(text);
}

static void print_text(bool all, enum metric metric, const struct blame *blames, size_t count)
{
	size_t harmed = 0, without_baseline = 0;

	for (size_t i = 0; i < count; i++) {
		harmed += blames[i].verdict != VERDICT_UNHARMED;
		without_baseline += !blames[i].baseline;
		if (all || blames[i].verdict != VERDICT_UNHARMED)
			print_verdict(&blames[i]);
	}
	printf("Tenants seen to be slowed: %zu of %zu.\n", harmed, count);
	if (!metric)
		puts("There is no CPI, so only waiting for a CPU was judged, and not the caches.");
	else if (without_baseline)
		printf("Degradation is unknown for %zu without a baseline; --baseline gives one.\n",
		       without_baseline);
	puts("Contention for disk and network is not attributed.");
}

static char *suspects_json(const struct blame *blame)
{
	json_t *const array = json_array();
	char *text;

	for (size_t i = 0; i < blame->suspect_count; i++) {
		const struct suspect *const suspect = &blame->suspects[i];

		json_array_append_new(
			array,
			json_pack("{sIsososssososs}", "id", (json_int_t)suspect->tenant->id, "name",
				  json_text(suspect->tenant->name), "score",
				  json_known(suspect->score), "by", evidence_name(suspect),
				  "cpus_bad", json_known(suspect->cpus_bad), "cpus_good",
				  json_known(suspect->cpus_good), "shared", shared_name(suspect)));
	}
	text = json_spell(array, JSON_REAL_PRECISION(6));
	json_decref(array);
	return text;
}

static void print_json(enum metric metric, const struct blame *blames, size_t count)
{
	static const struct column columns[] = {
		{ .key = "id" },
		{ .key = "name" },
		{ .key = "verdict" },
		{ .key = "culprit" },
		{ .key = "harm" },
		{ .key = "intervals" },
		{ .key = "bad_intervals" },
		{ .key = "baseline" },
		{ .key = "degradation" },
		{ .key = "wait_slowdown" },
		{ .key = "throttled" },
		{ .key = "suspects" },
	};
	struct rows *const rows = ROWS_BEGIN(stdout, FORMAT_JSON, columns, "tenants",
					     json_pack("{ss?s[ss]}", "metric", metric_name(metric),
						       "not_attributed", "disk", "network"));

	for (size_t i = 0; i < count; i++) {
		const struct blame *const blame = &blames[i];
		const bool accuses = blame->verdict == VERDICT_NEIGHBOUR;
		char *const suspects = suspects_json(blame);

		rows_integer(rows, blame->victim->id);
		rows_text(rows, blame->victim->name);
		rows_text(rows, verdict_name(blame->verdict));
		rows_text(rows, accuses ? blame->suspects[0].tenant->name : NULL);
		rows_text(rows, blame->verdict == VERDICT_UNHARMED ? NULL : harm_name(blame->harm));
		rows_integer(rows, (int64_t)blame->intervals);
		rows_integer(rows, (int64_t)blame->bad_intervals);
		rows_text(rows, baseline_name(blame->baseline));
		rows_real(rows, blame->degradation);
		rows_real(rows, blame->wait_slowdown);
		rows_real(rows, blame->throttled);
		rows_verbatim(rows, suspects ? suspects : "null");
		free(suspects);
	}
	rows_end(rows);
}

void verdicts_print(const struct verdicts_view *view, enum metric metric,
		    const struct blame *blames, size_t count)
{
	if (view->format == FORMAT_JSON)
		print_json(metric, blames, count);
	else
		print_text(view->all, metric, blames, count);
}
