#include "user/contention/experiment/precautions.h"

#include <inttypes.h>
#include <stdlib.h>

#include "user/base/clock.h"
#include "user/base/error.h"
#include "user/base/memory.h"
#include "user/host/cpu_set.h"
#include "user/host/free_memory.h"

int precautions_permit(const struct precautions *precautions, struct error *error)
{
	if (precautions->allow_stress || precautions->dry_run)
		return 0;
	return fail(error, -EPERM,
		    "this slows running tenants and their neighbours; see whom with %s, and accept "
		    "it with %s",
		    setting_name(error, SETTING_DRY_RUN),
		    setting_name(error, SETTING_ALLOW_STRESS));
}

static const char *role_of(const struct disturbance *disturbance, uint32_t id)
{
	for (size_t i = 0; i < disturbance->measured_count; i++)
		if (disturbance->measured[i] == id)
			return disturbance->pauses ? "measured and paused" : "measured";
	return "bystander";
}

static void print_affected(const struct disturbance *disturbance, json_t *about, enum format format)
{
	static const struct column columns[] = {
		{ "name", "TENANT", COLUMN_TEXT, 0 },      { "kind", "KIND", COLUMN_TEXT, 0 },
		{ "cpu_usage", "CPU", COLUMN_PERCENT, 1 }, { "role", "ROLE", COLUMN_TEXT, 0 },
		{ "cgroup", NULL, COLUMN_TEXT, 0 },
	};
	const struct rows_layout layout = { columns, COUNT_OF(columns), "tenants", about };
	const struct interval *survey = disturbance->survey;
	struct rows *rows = rows_begin(stdout, format, &layout);

	for (size_t i = 0; i < survey->sample_count; i++) {
		const struct sample *sample = &survey->samples[i];

		rows_text(rows, sample->tenant->name);
		rows_text(rows, sample->tenant->kind);
		rows_real(rows, (double)sample->counts[COUNT_CPU_NS] / (double)survey->duration_ns);
		rows_text(rows, role_of(disturbance, sample->tenant->id));
		rows_text(rows, sample->tenant->cgroup);
	}
	rows_end(rows);
}

int precautions_review(const struct precautions *precautions, const struct disturbance *disturbance,
		       enum format format, struct error *error)
{
	const uint64_t free_bytes = free_memory_bytes(disturbance->node);
	const double seconds = seconds_of(disturbance->duration_ns);
	char *cpus = CPU_COUNT(&disturbance->cpus) ? cpu_list_text(&disturbance->cpus) : NULL;
	char *summary =
		cpus ? xasprintf("stressors on CPU %s with %" PRIu64 " MiB of the %" PRIu64
				 " MiB that are free, for about %.0f s",
				 cpus, disturbance->memory_bytes >> 20, free_bytes >> 20, seconds)
		     : xasprintf("no stressors, for about %.0f s", seconds);

	if (precautions->dry_run && format == FORMAT_TEXT)
		printf("Would run %s.\n\n", summary);
	else
		note(error, "%s", summary);
	if (precautions->dry_run)
		print_affected(disturbance,
			       json_pack("{s:o, s:I, s:I, s:f}", "cpus", json_text(cpus),
					 "memory_bytes", (json_int_t)disturbance->memory_bytes,
					 "free_bytes", (json_int_t)free_bytes, "seconds", seconds),
			       format);
	fflush(stdout); /* Before any refusal. */
	free(summary);
	free(cpus);
	if (disturbance->memory_bytes > free_bytes / 2)
		return fail(error, -ENOMEM,
			    "the stressors need %" PRIu64 " MiB, and may take only half of the "
			    "%" PRIu64 " MiB that are free; free some memory",
			    disturbance->memory_bytes >> 20, free_bytes >> 20);
	return 0;
}
