#include "user/views/report/trace_data.h"

#include <math.h>
#include <stdlib.h>

#include "user/analysis/blame/observer.h"
#include "user/trace/summary.h"
#include "user/base/clock.h"
#include "user/base/compare.h"
#include "user/base/memory.h"

/* Finds a story by its tenant's id. */
struct key {
	uint32_t id;
	size_t story;
};

struct pass {
	struct chronicle *chronicle;
	struct key *keys; /* By rising id. */
	enum metric metric;
	struct observer *observer;
	const struct interval *interval;
};

static int by_id(const void *a, const void *b)
{
	const struct key *const j = a, *const k = b;

	return COMPARE(j->id, k->id);
}

static double seconds_or_nan(int64_t ns)
{
	return ns == UNKNOWN ? NAN : seconds_of(ns);
}

static void plot(const struct pass *pass, struct chart *chart, struct weighted item)
{
	chart_add(chart, pass->chronicle->span, pass->interval, item);
}

static void plot_cpus(const struct pass *pass, struct chart *chart, int64_t ns)
{
	const double seconds = seconds_of(pass->interval->duration_ns);

	plot(pass, chart, (struct weighted){ seconds_or_nan(ns) / seconds, seconds });
}

static void plot_tenant_cpus(const struct pass *pass, struct chart *chart,
			     const struct tenant *tenant)
{
	const struct sample *const sample = interval_sample(pass->interval, tenant->id);

	plot_cpus(pass, chart, sample ? sample->counts[COUNT_CPU_NS] : 0);
}

static void follow_host(const struct pass *pass)
{
	struct chronicle *const chronicle = pass->chronicle;
	const struct interval *const interval = pass->interval;
	int64_t cpu_ns = 0, wait_ns = 0;

	for (size_t i = 0; i < interval->sample_count; i++) {
		cpu_ns = count_sum(cpu_ns, interval->samples[i].counts[COUNT_CPU_NS]);
		wait_ns = count_sum(wait_ns, interval->samples[i].counts[COUNT_WAIT_NS]);
	}
	plot_cpus(pass, &chronicle->running, cpu_ns);
	plot_cpus(pass, &chronicle->waiting, wait_ns);
	chronicle->intervals++;
	chronicle->seconds += seconds_of(interval->duration_ns);
	chronicle->lost_seconds += seconds_or_nan(interval->lost_ns);
}

static void follow_tenant(const struct pass *pass, size_t index, const struct standing *standing)
{
	struct chronicle *const chronicle = pass->chronicle;
	struct story *const story = &chronicle->stories[index];
	const struct reading *const now = &standing->now;
	const double seconds = seconds_of(pass->interval->duration_ns);
	const double spent = standing->sample->counts[metric_spent(pass->metric)];
	const struct weighted items[TRACK_KINDS] = {
		[TRACK_DEGRADATION] = { now->degradation, spent / (1 + now->degradation) },
		[TRACK_WAIT_SLOWDOWN] = { now->wait_slowdown, now->cpus * seconds },
		[TRACK_THROTTLED] = { now->throttled, seconds },
		[TRACK_COST] = { now->cost / metric_unit(pass->metric), spent / now->cost },
		[TRACK_CPUS] = { now->cpus, seconds },
	};

	if (standing->baseline.kind != BASELINE_NONE)
		story->baseline = standing->baseline.kind;
	for (size_t track = 0; track < TRACK_KINDS; track++) {
		mean_add(&story->means[track], items[track]);
		if (index < chronicle->plotted && track != TRACK_CPUS)
			plot(pass, &chronicle->plots[index].tracks[track], items[track]);
	}
}

static void follow(const struct pass *pass)
{
	struct chronicle *const chronicle = pass->chronicle;
	const struct standing *standings;
	size_t count;

	follow_host(pass);
	observer_add(pass->observer, pass->interval);
	standings = observer_standings(pass->observer, &count);
	for (size_t i = 0; i < count; i++) {
		const struct key *const key =
			bsearch(&(struct key){ .id = standings[i].tenant->id }, pass->keys,
				chronicle->count, sizeof(*key), by_id);

		if (key && standings[i].sample)
			follow_tenant(pass, key->story, &standings[i]);
	}
	/* Unlike the other tracks, CPU use is known for a tenant that did not run. */
	for (size_t i = 0; i < chronicle->plotted; i++) {
		const struct blame *const blame = chronicle->stories[i].blame;
		struct story_plots *const plots = &chronicle->plots[i];

		plot_tenant_cpus(pass, &plots->tracks[TRACK_CPUS], blame->victim);
		if (blame->verdict == VERDICT_NEIGHBOUR)
			plot_tenant_cpus(pass, &plots->culprit_cpus, blame->suspects[0].tenant);
	}
}

static int replay(struct trace_reader *reader, const struct baselines *baselines,
		  struct chronicle *chronicle)
{
	struct pass pass = { .chronicle = chronicle,
			     .keys = xcalloc(chronicle->count + 1, sizeof(*pass.keys)),
			     .metric = trace_legend(reader)->metric,
			     .observer = observer_new(trace_legend(reader), baselines) };
	int result = trace_seek(reader, chronicle->span);

	for (size_t i = 0; i < chronicle->count; i++)
		pass.keys[i] = (struct key){ chronicle->stories[i].blame->victim->id, i };
	qsort(pass.keys, chronicle->count, sizeof(*pass.keys), by_id);
	while (result >= 0 && (result = trace_next(reader, &pass.interval)) == 1)
		follow(&pass);
	observer_free(pass.observer);
	free(pass.keys);
	return result;
}

static int by_interest(const void *a, const void *b)
{
	const struct story *const s = a, *const t = b;

	if (s->blame->verdict == VERDICT_UNHARMED && t->blame->verdict == VERDICT_UNHARMED &&
	    s->cpu_ns != t->cpu_ns)
		return s->cpu_ns < t->cpu_ns ? 1 : -1;
	return COMPARE(s->blame, t->blame);
}

/* Only the first get plots, so their order has to be known before the replay. */
static int begin_stories(struct trace_reader *reader, struct chronicle *chronicle)
{
	struct interval total = { 0 };
	int err = trace_seek(reader, chronicle->span);

	if (!err)
		err = summary_read(reader, &total);
	chronicle->stories = xcalloc(chronicle->count + 1, sizeof(*chronicle->stories));
	for (size_t i = 0; i < chronicle->count; i++) {
		const struct blame *const blame = &chronicle->blames[i];
		const struct sample *const sum = interval_sample(&total, blame->victim->id);

		chronicle->stories[i] =
			(struct story){ .blame = blame,
					.cpu_ns = sum ? sum->counts[COUNT_CPU_NS] : 0 };
	}
	qsort(chronicle->stories, chronicle->count, sizeof(*chronicle->stories), by_interest);
	summary_release(&total);
	return err;
}

int chronicle_read(struct trace_reader *reader, struct span span, const struct baselines *baselines,
		   const char *glob, struct chronicle **out)
{
	struct chronicle *const chronicle = *out = xcalloc(1, sizeof(*chronicle));
	int err = blame_trace(reader, span, baselines, glob, &chronicle->blames, &chronicle->count);

	if (err)
		return err;
	chronicle->span = span;
	chronicle->plotted =
		chronicle->count < CHRONICLE_PLOTTED_MAX ? chronicle->count : CHRONICLE_PLOTTED_MAX;
	err = begin_stories(reader, chronicle);
	return err ? err : replay(reader, baselines, chronicle);
}

void chronicle_free(struct chronicle *chronicle)
{
	if (!chronicle)
		return;
	free(chronicle->stories);
	free(chronicle->blames);
	free(chronicle);
}
