#include "user/views/text/verdicts.h"

#include <stdlib.h>

#include "user/base/clock.h"
#include "user/base/memory.h"
#include "user/formats/rows.h"
#include "user/views/next_step.h"

static json_t *suspects_json(const struct episode *episode)
{
	json_t *const array = json_array();

	for (size_t i = 0; i < episode->suspect_count; i++) {
		const struct suspect *const suspect = &episode->suspects[i];
		const double share = episode_share(episode, suspect);

		json_array_append_new(
			array, json_pack("{sIsosososssososs}", "id", (json_int_t)suspect->tenant.id,
					 "name", json_text(suspect->tenant.name), "share",
					 json_known(share), "score", json_known(share), "by",
					 proof_name(episode->proof), "cpus_bad",
					 json_known(suspect->cpu_seconds / episode->seconds),
					 "cpus_good", json_known(suspect->cpus_before), "shared",
					 harm_specs[episode->harm].shared));
	}
	return array;
}

static json_t *limit_json(const struct episode *episode)
{
	const struct limit *const limit = &episode->limit;

	if (episode_verdict(episode) != VERDICT_OWN_LIMIT || !limit->file)
		return json_null();
	return json_pack("{sososo}", "cgroup", json_text(limit->cgroup), "file",
			 json_text(limit->file), "value", json_text(limit->value));
}

static json_t *episodes_json(const struct blame *blame)
{
	json_t *const array = json_array();

	for (size_t i = 0; i < blame->episode_count; i++) {
		const struct episode *const episode = &blame->episodes[i];
		const struct measurement size = episode_size(episode);

		json_array_append_new(
			array,
			json_pack("{sfsfsssssosososososo}", "from", seconds_of(episode->from_ns),
				  "to", seconds_of(episode->to_ns), "harm",
				  harm_specs[episode->harm].name, "verdict",
				  verdict_name(episode_verdict(episode)), "culprit",
				  json_text(episode_culprits(episode)
						    ? episode->suspects->tenant.name
						    : NULL),
				  "size", json_known(size.value), "low", json_known(size.low),
				  "high", json_known(size.high), "limit", limit_json(episode),
				  "suspects", suspects_json(episode)));
	}
	return array;
}

/* Takes the reference. Thirteen digits give a time its milliseconds. */
static void rows_json(struct rows *rows, json_t *value)
{
	char *const text = json_spell(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(13));

	rows_verbatim(rows, text ? text : "null");
	free(text);
	json_decref(value);
}

void verdicts_print_json(enum metric metric, const struct blame *blames, size_t count)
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
		{ .key = "low" },
		{ .key = "high" },
		{ .key = "limit" },
		{ .key = "episodes" },
		{ .key = "episodes_omitted" },
		{ .key = "next_step" },
	};
	struct rows *const rows = ROWS_BEGIN(
		stdout, FORMAT_JSON, columns, "tenants",
		json_pack("{ss?s[s]}", "metric", metric_name(metric), "not_attributed", "network"));

	for (size_t i = 0; i < count; i++) {
		const struct blame *const blame = &blames[i];
		const struct episode *const sum = &blame->sum;
		const struct tenant *const culprit = blame_culprit(blame);
		char *const next_step = blame_next_step(blame).command;

		rows_integer(rows, blame->victim.id);
		rows_text(rows, blame->victim.name);
		rows_text(rows, verdict_name(blame->verdict));
		rows_text(rows, culprit ? culprit->name : NULL);
		rows_text(rows, sum->intervals ? harm_specs[sum->harm].name : NULL);
		rows_integer(rows, (int64_t)blame->intervals);
		rows_integer(rows, (int64_t)sum->intervals);
		rows_text(rows, baseline_name(blame->baseline));
		rows_real(rows, blame->degradation.value);
		rows_real(rows, sum->wait_seconds / sum->cpu_seconds);
		rows_real(rows, sum->throttled_seconds / sum->seconds);
		rows_json(rows, suspects_json(sum));
		rows_real(rows, blame->degradation.low);
		rows_real(rows, blame->degradation.high);
		rows_json(rows, limit_json(sum));
		rows_json(rows, episodes_json(blame));
		rows_integer(rows, (int64_t)blame->episodes_omitted);
		rows_text(rows, next_step);
		free(next_step);
	}
	rows_end(rows);
}
