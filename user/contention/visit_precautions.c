#include "user/contention/visit_precautions.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "user/base/clock.h"
#include "user/base/error.h"
#include "user/base/memory.h"
#include "user/host/free_memory.h"
#include "user/host/topology.h"

/* A verdict needs this much time of each kind, and the experiment stops at the second in a row:
 * one alone may be a burst of the bystander's own. */
#define WINDOW_NS (300 * NS_PER_MS)
#define STRIKES_MAX 2
#define CPI_EVIDENCE_NS (30 * NS_PER_MS) /* Less CPU time is mostly the cost of waking up. */

int precautions_permit(const struct precautions *precautions)
{
	if (precautions->allow_stress || precautions->dry_run)
		return 0;
	return fail(-EPERM, "this slows running tenants and their neighbours; see whom with "
			    "--dry-run, and accept it with --allow-stress");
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
		       enum format format)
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
		say("%s", summary);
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
		return fail(-ENOMEM,
			    "the stressors need %" PRIu64 " MiB, and may take only half of the "
			    "%" PRIu64 " MiB that are free; free some memory",
			    disturbance->memory_bytes >> 20, free_bytes >> 20);
	return 0;
}

struct bystander {
	uint32_t id;
	char *name;
	bool exempt;
	unsigned strikes;
	struct sample sums[2]; /* In this window: calm, and stressed. */
};

struct bystanders {
	double limit;
	int64_t spent_ns[2];
	struct bystander *all; /* By rising id. */
	size_t count;
};

struct bystanders *bystanders_new(const struct precautions *precautions)
{
	struct bystanders *bystanders = xcalloc(1, sizeof(*bystanders));

	bystanders->limit = precautions->bystander_limit;
	return bystanders;
}

void bystanders_free(struct bystanders *bystanders)
{
	if (!bystanders)
		return;
	for (size_t i = 0; i < bystanders->count; i++)
		free(bystanders->all[i].name);
	free(bystanders->all);
	free(bystanders);
}

static int compare_ids(const void *a, const void *b)
{
	const uint32_t left = ((const struct bystander *)a)->id;
	const uint32_t right = ((const struct bystander *)b)->id;

	return (left > right) - (left < right);
}

static struct bystander *bystander_of(struct bystanders *bystanders, uint32_t id)
{
	const struct bystander key = { .id = id };
	struct bystander *at = NULL;

	if (bystanders->count)
		at = bsearch(&key, bystanders->all, bystanders->count, sizeof(key), compare_ids);
	if (at)
		return at;
	for (at = APPEND(bystanders->all, bystanders->count);
	     at > bystanders->all && at[-1].id > id; at--)
		*at = at[-1];
	*at = key;
	return at;
}

void bystanders_exempt(struct bystanders *bystanders, uint32_t tenant_id)
{
	bystander_of(bystanders, tenant_id)->exempt = true;
}

/* The share of its time in which it was not kept waiting for a CPU. Sleep counts as its own time,
 * so that a daemon that wakes rarely cannot stop an experiment. */
static double unhindered(const struct sample *sum, int64_t spent_ns)
{
	const int64_t wait_ns = MAX(sum->counts[COUNT_WAIT_NS], 0);

	return 1 - (double)wait_ns / (double)MAX(spent_ns, sum->counts[COUNT_CPU_NS] + wait_ns);
}

static double suffering(const struct bystander *bystander, const int64_t spent_ns[2])
{
	const struct sample *calm = &bystander->sums[0], *stressed = &bystander->sums[1];
	double cost = sample_cost(stressed, METRIC_CPI) / sample_cost(calm, METRIC_CPI);

	if (isnan(cost) ||
	    MIN(calm->counts[COUNT_CPU_NS], stressed->counts[COUNT_CPU_NS]) < CPI_EVIDENCE_NS)
		cost = 1;
	return cost * unhindered(calm, spent_ns[0]) / unhindered(stressed, spent_ns[1]) - 1;
}

static int close_window(struct bystanders *bystanders)
{
	for (size_t i = 0; i < bystanders->count; i++) {
		struct bystander *it = &bystanders->all[i];
		const double degradation = suffering(it, bystanders->spent_ns);

		it->strikes = !it->exempt && degradation > bystanders->limit ? it->strikes + 1 : 0;
		if (it->strikes == STRIKES_MAX)
			return fail(
				-ECANCELED,
				"stopped: the bystander %s was slowed by %.0f%%, past the limit "
				"of %g%%; try at a quieter time, or raise --bystander-limit",
				it->name, 100 * degradation, 100 * bystanders->limit);
		it->sums[0] = it->sums[1] = (struct sample){ 0 };
	}
	bystanders->spent_ns[0] = bystanders->spent_ns[1] = 0;
	return 0;
}

int bystanders_check(struct bystanders *bystanders, const struct interval *interval, bool stressed)
{
	for (size_t i = 0; i < interval->sample_count; i++) {
		const struct sample *sample = &interval->samples[i];
		struct bystander *bystander = bystander_of(bystanders, sample->tenant->id);

		if (!bystander->name)
			bystander->name = xstrdup(sample->tenant->name);
		sample_add(&bystander->sums[stressed], sample);
	}
	bystanders->spent_ns[stressed] += interval->duration_ns;
	if (MIN(bystanders->spent_ns[0], bystanders->spent_ns[1]) < WINDOW_NS)
		return 0;
	return close_window(bystanders);
}
