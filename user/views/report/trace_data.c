#include "user/views/report/trace_data.h"

#include <math.h>
#include <stdlib.h>

#include "user/analysis/blame/judge.h"
#include "user/analysis/blame/observer.h"
#include "user/base/clock.h"
#include "user/base/compare.h"
#include "user/base/memory.h"
#include "user/trace/summary.h"

/* Finds a section by its tenant's id. */
struct key {
	uint32_t id;
	size_t section;
};

struct trace_pass {
	struct report_data *data;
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

static void plot_cpus(const struct trace_pass *pass, struct chart *chart, int64_t ns)
{
	const double seconds = seconds_of(pass->interval->duration_ns);

	chart_add(chart, pass->data->span, pass->interval,
		  (struct weighted){ seconds_or_nan(ns) / seconds, seconds });
}

static void plot_tenant_cpus(const struct trace_pass *pass, struct chart *chart,
			     const struct tenant *tenant)
{
	const struct sample *const sample = interval_sample(pass->interval, tenant->id);

	plot_cpus(pass, chart, sample ? sample->counts[COUNT_CPU_NS] : 0);
}

static void follow_host(const struct trace_pass *pass)
{
	struct report_data *const data = pass->data;
	const struct interval *const interval = pass->interval;
	int64_t cpu_ns = 0, wait_ns = 0;

	for (size_t i = 0; i < interval->sample_count; i++) {
		cpu_ns = count_sum(cpu_ns, interval->samples[i].counts[COUNT_CPU_NS]);
		wait_ns = count_sum(wait_ns, interval->samples[i].counts[COUNT_WAIT_NS]);
	}
	plot_cpus(pass, &data->running, cpu_ns);
	plot_cpus(pass, &data->waiting, wait_ns);
	data->intervals++;
	data->seconds += seconds_of(interval->duration_ns);
	data->lost_seconds += seconds_or_nan(interval->lost_ns);
	data->stolen_seconds += seconds_or_nan(interval->stolen_ns);
}

static void follow_tenant(const struct trace_pass *pass, size_t index,
			  const struct tenant_state *state)
{
	struct report_data *const data = pass->data;
	struct report_section *const section = &data->sections[index];
	const struct reading *const now = &state->now;
	const double seconds = seconds_of(pass->interval->duration_ns);
	const double spent = state->sample->counts[metric_spent(pass->metric)];
	const struct weighted items[TRACK_KINDS] = {
		[TRACK_DEGRADATION] = { now->degradation, spent / (1 + now->degradation) },
		[TRACK_WAIT_SLOWDOWN] = { now->wait_slowdown, now->cpus * seconds },
		[TRACK_THROTTLED] = { now->shares[COUNT_THROTTLED_NS], seconds },
		[TRACK_COST] = { now->cost / metric_unit(pass->metric), spent / now->cost },
		[TRACK_CPUS] = { now->cpus, seconds },
	};

	if (state->baseline.kind != BASELINE_NONE)
		section->baseline = state->baseline.kind;
	for (size_t track = 0; track < TRACK_KINDS; track++) {
		mean_add(&section->means[track], items[track]);
		if (index < data->plotted && track != TRACK_CPUS)
			chart_add(&data->plots[index].tracks[track], data->span, pass->interval,
				  items[track]);
	}
}

static void follow(const struct trace_pass *pass)
{
	struct report_data *const data = pass->data;
	const struct tenant_state *states;
	size_t count;

	follow_host(pass);
	observer_add(pass->observer, pass->interval);
	states = observer_states(pass->observer, &count);
	for (size_t i = 0; i < count; i++) {
		const struct key *const key = bsearch(&(struct key){ .id = states[i].tenant->id },
						      pass->keys, data->count, sizeof(*key), by_id);

		if (key && states[i].sample)
			follow_tenant(pass, key->section, &states[i]);
	}
	/* Unlike the other tracks, CPU use is known for a tenant that did not run. */
	for (size_t i = 0; i < data->plotted; i++) {
		const struct blame *const blame = data->sections[i].blame;
		struct section_plots *const plots = &data->plots[i];

		plot_tenant_cpus(pass, &plots->tracks[TRACK_CPUS], &blame->victim);
		if (blame->verdict == VERDICT_NEIGHBOUR)
			plot_tenant_cpus(pass, &plots->culprit_cpus, blame_culprit(blame));
	}
}

static int replay(struct trace_reader *reader, const struct baselines *baselines,
		  struct report_data *data, struct error *error)
{
	struct trace_pass pass = { .data = data,
				   .keys = xcalloc(data->count + 1, sizeof(*pass.keys)),
				   .metric = trace_header(reader)->metric,
				   .observer = observer_new(trace_header(reader), baselines) };
	int result = trace_seek(reader, data->span, error);

	for (size_t i = 0; i < data->count; i++)
		pass.keys[i] = (struct key){ data->sections[i].blame->victim.id, i };
	qsort(pass.keys, data->count, sizeof(*pass.keys), by_id);
	while (result >= 0 && (result = trace_next(reader, &pass.interval, error)) == 1)
		follow(&pass);
	observer_free(pass.observer);
	free(pass.keys);
	return result;
}

static int by_interest(const void *a, const void *b)
{
	const struct report_section *const s = a, *const t = b;

	if (s->blame->verdict == VERDICT_UNHARMED && t->blame->verdict == VERDICT_UNHARMED &&
	    s->cpu_ns != t->cpu_ns)
		return s->cpu_ns < t->cpu_ns ? 1 : -1;
	return COMPARE(s->blame, t->blame);
}

/* Only the first get plots, so their order has to be known before the replay. */
static int begin_sections(struct trace_reader *reader, struct report_data *data,
			  struct error *error)
{
	struct interval total = { 0 };
	int err = trace_seek(reader, data->span, error);

	if (!err)
		err = summary_read(reader, &total, error);
	data->sections = xcalloc(data->count + 1, sizeof(*data->sections));
	for (size_t i = 0; i < data->count; i++) {
		const struct blame *const blame = &data->blames[i];
		const struct sample *const sum = interval_sample(&total, blame->victim.id);
		struct report_section *const section = &data->sections[i];

		*section = (struct report_section){ blame, .wait_p99 = NAN, .wait_max = NAN };
		if (!sum)
			continue;
		section->cpu_ns = sum->counts[COUNT_CPU_NS];
		section->wait_p99 = sample_wait_quantile(sum, 0.99);
		section->wait_max = seconds_or_nan(sum->counts[COUNT_LONGEST_WAIT_NS]);
	}
	qsort(data->sections, data->count, sizeof(*data->sections), by_interest);
	summary_release(&total);
	return err;
}

int report_data_read(struct trace_reader *reader, struct span span,
		     const struct baselines *baselines, const char *glob, struct report_data **out,
		     struct error *error)
{
	struct report_data *const data = *out = xcalloc(1, sizeof(*data));
	int err = judge_trace(reader, span, baselines, glob, &data->blames, &data->count, error);

	if (err)
		return err;
	data->span = span;
	data->plotted = data->count < REPORT_PLOTTED_MAX ? data->count : REPORT_PLOTTED_MAX;
	err = begin_sections(reader, data, error);
	return err ? err : replay(reader, baselines, data, error);
}

void report_data_free(struct report_data *data)
{
	if (!data)
		return;
	free(data->sections);
	blames_free(data->blames, data->count);
	free(data);
}
