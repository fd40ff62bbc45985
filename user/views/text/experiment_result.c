#include "user/views/text/experiment_result.h"

#include <stdlib.h>

#include "user/base/memory.h"
#include "user/stats/trials.h"

/* clang-format off */
/* The last columns of a row, which rows_measurement() fills. */
#define MEASUREMENT_COLUMNS(key) \
	{ key, "DEGRADATION", COLUMN_PERCENT, 1 }, \
	{ "low", "LOW", COLUMN_PERCENT, 1 }, \
	{ "high", "HIGH", COLUMN_PERCENT, 1 }, \
	{ "note", "NOTE", COLUMN_TEXT, 0 }
/* clang-format on */

static void rows_measurement(struct rows *rows, struct measurement measurement)
{
	rows_real(rows, measurement.value);
	rows_real(rows, measurement.low);
	rows_real(rows, measurement.high);
	rows_text(rows, differs_from_zero(measurement) ? "" : "cannot be told from zero");
}

void print_profile(const struct profile *profile, enum format format)
{
	static const struct column columns[] = {
		{ "probe", "PROBE", COLUMN_TEXT, 0 },
		MEASUREMENT_COLUMNS("degradation"),
	};
	json_t *about = conditions_json(&profile->conditions);
	struct rows *rows;

	json_object_set_new(about, "workload", json_text(profile->name));
	json_object_set_new(about, "width", json_integer(profile->width));
	json_object_set_new(about, "cost_alone", json_known(profile->cost_alone));
	rows = ROWS_BEGIN(stdout, format, columns, "probes", about);
	for (size_t i = 0; i < profile->probe_count; i++) {
		rows_text(rows, profile->probes[i].name);
		rows_measurement(rows, profile->probes[i].degradation);
	}
	rows_end(rows);
	if (format == FORMAT_TEXT)
		puts("\nvcs: how much the stressor slows the workload. vci: the other way round.\n"
		     "LOW to HIGH is the 95% interval.\n"
		     "Stressors: Cache or Memory, Sequential or Random, Read or Write.");
}

void print_pairs(const struct pair *pairs, size_t count, const struct conditions *conditions,
		 enum format format)
{
	static const struct column columns[] = {
		{ "victim", "VICTIM", COLUMN_TEXT, 0 },
		{ "aggressor", "AGGRESSOR", COLUMN_TEXT, 0 },
		MEASUREMENT_COLUMNS("pd"),
	};
	struct rows *rows =
		ROWS_BEGIN(stdout, format, columns, "pairs", conditions_json(conditions));

	for (size_t i = 0; i < count; i++) {
		rows_text(rows, pairs[i].victim);
		rows_text(rows, pairs[i].aggressor);
		rows_measurement(rows, pairs[i].pd);
	}
	rows_end(rows);
	if (format == FORMAT_TEXT)
		puts("\nLOW to HIGH is the 95% interval.");
}

void print_stale(const struct stale_list *list, enum format format)
{
	static const struct column columns[] = {
		{ "name", "TENANT", COLUMN_TEXT, 0 },
		{ "drift", "DRIFT", COLUMN_PERCENT, 0 },
		{ "profile", "PROFILE", COLUMN_TEXT, 0 },
		{ "outcome", "OUTCOME", COLUMN_TEXT, 0 },
	};
	struct rows *rows = ROWS_BEGIN(stdout, format, columns, "tenants", NULL);

	for (size_t i = 0; i < list->count; i++) {
		const struct stale_profile *stale = &list->profiles[i];

		rows_text(rows, stale->drifter->tenant->name);
		rows_real(rows, stale->drifter->change);
		rows_text(rows, stale->name);
		rows_text(rows, stale->outcome);
	}
	rows_end(rows);
}

static const char *role_of(const struct disturbance *disturbance, uint32_t id)
{
	for (size_t i = 0; i < disturbance->measured_count; i++)
		if (disturbance->measured[i] == id)
			return disturbance->pauses ? "measured and paused" : "measured";
	return "bystander";
}

void print_disturbance(const void *context, const struct disturbance *disturbance,
		       uint64_t free_bytes, const char *summary)
{
	static const struct column columns[] = {
		{ "name", "TENANT", COLUMN_TEXT, 0 },      { "kind", "KIND", COLUMN_TEXT, 0 },
		{ "cpu_usage", "CPU", COLUMN_PERCENT, 1 }, { "role", "ROLE", COLUMN_TEXT, 0 },
		{ "cgroup", NULL, COLUMN_TEXT, 0 },
	};
	const enum format format = *(const enum format *)context;
	char *cpus = CPU_COUNT(&disturbance->cpus) ? cpu_list_text(&disturbance->cpus) : NULL;
	json_t *about =
		json_pack("{s:o, s:I, s:I, s:f}", "cpus", json_text(cpus), "memory_bytes",
			  (json_int_t)disturbance->memory_bytes, "free_bytes",
			  (json_int_t)free_bytes, "seconds", seconds_of(disturbance->duration_ns));
	const struct interval *survey = disturbance->survey;
	struct rows *rows;

	if (format == FORMAT_TEXT)
		printf("Would run %s.\n\n", summary);
	rows = ROWS_BEGIN(stdout, format, columns, "tenants", about);
	for (size_t i = 0; i < survey->sample_count; i++) {
		const struct sample *sample = &survey->samples[i];

		rows_text(rows, sample->tenant->name);
		rows_text(rows, sample->tenant->kind);
		rows_real(rows, (double)sample->counts[COUNT_CPU_NS] / (double)survey->duration_ns);
		rows_text(rows, role_of(disturbance, sample->tenant->id));
		rows_text(rows, sample->tenant->cgroup);
	}
	rows_end(rows);
	fflush(stdout); /* Before any refusal. */
	free(cpus);
}

void print_stress(const struct stress_result *result, const char *host_type, enum format format)
{
	static const struct column columns[] = {
		{ "stressor", "STRESSOR", COLUMN_TEXT, 0 },
		{ "cpus", "CPUS", COLUMN_TEXT, 0 },
		{ "threads", NULL, COLUMN_NUMBER, 0 },
		{ "working_set_bytes", "SIZE (KiB)", COLUMN_NUMBER, 0 },
		{ "seconds", "TIME (s)", COLUMN_NUMBER, 2 },
		{ "cpu_seconds", NULL, COLUMN_NUMBER, 2 },
		{ "operations", NULL, COLUMN_NUMBER, 0 },
		{ "operations_per_second", "LINES/s", COLUMN_NUMBER, 0 },
		{ "cpu_ns_per_operation", "CPU/LINE (ns)", COLUMN_NUMBER, 2 },
		{ "host_type", NULL, COLUMN_TEXT, 0 },
	};
	struct rows *rows = ROWS_BEGIN(stdout, format, columns, "results", NULL);
	char *cpus = cpu_list_text(&result->cpus);

	rows_text(rows, stressor_name(result->stressor));
	rows_text(rows, cpus);
	rows_integer(rows, CPU_COUNT(&result->cpus));
	rows_integer(rows, (int64_t)result->working_set_bytes / (format == FORMAT_TEXT ? 1024 : 1));
	rows_real(rows, seconds_of(result->elapsed_ns));
	rows_real(rows, seconds_of(result->cpu_ns));
	rows_integer(rows, (int64_t)result->operations);
	rows_real(rows, (double)result->operations / seconds_of(result->elapsed_ns));
	rows_real(rows, (double)result->cpu_ns / (double)result->operations);
	rows_text(rows, host_type);
	rows_end(rows);
	free(cpus);
}
