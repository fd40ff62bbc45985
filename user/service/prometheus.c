#include "user/service/prometheus.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "user/analysis/blame/episodes.h"
#include "user/base/clock.h"
#include "user/base/memory.h"
#include "user/service/exposition.h"

/* So that a swamped host does not swamp Prometheus too, only the worst off get verdicts. */
#define BLAMED_MAX 50

/* A member of a vCPU or a device. */
struct part_counter {
	struct metric_family family;
	size_t offset;
};

static const struct part_counter vcpu_counters[] = {
	{ { "vcpu_cpu_seconds_total", "A vCPU's time on a CPU." }, offsetof(struct vcpu, cpu_ns) },
	{ { "vcpu_wait_seconds_total", "A vCPU's time runnable but not running." },
	  offsetof(struct vcpu, wait_ns) },
	{ { "vcpu_cycles_total", "A vCPU's cycles." }, offsetof(struct vcpu, cycles) },
	{ { "vcpu_instructions_total", "A vCPU's instructions retired." },
	  offsetof(struct vcpu, instructions) },
};

static const struct part_counter device_counters[] = {
	{ { "device_read_bytes_total", "Bytes read from a block device." },
	  offsetof(struct device_io, read_bytes) },
	{ { "device_written_bytes_total", "Bytes written to a block device." },
	  offsetof(struct device_io, written_bytes) },
	{ { "device_requests_total", "Requests to a block device." },
	  offsetof(struct device_io, requests) },
};

/* Some of wait_bounds_ns, since each is one more series for every tenant. */
static const struct bucket {
	int64_t bound_ns;
	const char *label;
} buckets[] = {
	{ 100 * NS_PER_US, ",le=\"0.0001\"}" }, { NS_PER_MS, ",le=\"0.001\"}" },
	{ 5 * NS_PER_MS, ",le=\"0.005\"}" },    { 20 * NS_PER_MS, ",le=\"0.02\"}" },
	{ 100 * NS_PER_MS, ",le=\"0.1\"}" },    { 500 * NS_PER_MS, ",le=\"0.5\"}" },
	{ INT64_MAX, ",le=\"+Inf\"}" },
};

/* A present member. */
struct row {
	const struct exported_tenant *member;
	char *labels;
	const struct blame *blame; /* NULL while it is unharmed. */
};

struct page {
	FILE *stream;
	struct row *rows;
	size_t row_count;
	struct metric_family family; /* Being printed. */
	bool in_seconds;
	bool announced; /* A family without series is left out. */
};

static void begin_family(struct page *page, struct metric_family family)
{
	page->family = family;
	page->in_seconds = strstr(family.name, "_seconds");
	page->announced = false;
}

/* The brace stays open, for a series to add its own. The caller frees it. */
static char *labels_of(const struct tenant *tenant)
{
	char *text;
	size_t size;
	FILE *const stream = xmemstream(&text, &size);

	fputs("{tenant=", stream);
	print_label_value(stream, tenant->name);
	print_label(stream, "kind", tenant->kind);
	print_label(stream, "cgroup", tenant->cgroup);
	print_label(stream, "uuid", tenant->uuid);
	print_label(stream, "namespace", tenant->namespace);
	fclose(stream);
	return text;
}

/* Prints the family's name, and what follows it. */
static void begin_series(struct page *page, const char *rest)
{
	if (!page->announced)
		print_family(page->stream, page->family);
	page->announced = true;
	fputs("cotenant_", page->stream);
	fputs(page->family.name, page->stream);
	fputs(rest, page->stream);
}

/* Time is given in nanoseconds, and printed exactly. fprintf() would take most of a scrape. */
static void print_value(FILE *stream, uint64_t count, bool in_seconds)
{
	const int decimals = in_seconds ? 9 : 0;
	char text[sizeof(" 18446744073.709551615\n")];
	char *start = text + sizeof(text);

	*--start = '\n';
	for (int digits = 0; count || digits <= decimals; digits++, count /= 10) {
		if (digits && digits == decimals)
			*--start = '.';
		*--start = (char)('0' + count % 10);
	}
	*--start = ' ';
	fwrite(start, 1, text + sizeof(text) - start, stream);
}

/* A row's series, with one more label unless its value is NULL. */
static void print_counter(struct page *page, const struct row *row, const char *label,
			  const char *label_value, int64_t count)
{
	if (count == UNKNOWN)
		return;
	begin_series(page, row->labels);
	print_label(page->stream, label, label_value);
	putc('}', page->stream);
	print_value(page->stream, count, page->in_seconds);
}

static void print_counters(struct page *page, const struct trace_header *header)
{
	for (size_t kind = 0; kind < COUNT_EVENT; kind++) {
		begin_family(page, (struct metric_family){ count_specs[kind].series,
							   count_specs[kind].help });
		for (size_t i = 0; count_specs[kind].help && i < page->row_count; i++)
			print_counter(page, &page->rows[i], NULL, NULL,
				      page->rows[i].member->counts[kind]);
	}
	begin_family(page, (struct metric_family){ "events_total", "The count of each --event." });
	for (size_t i = 0; i < page->row_count; i++)
		for (size_t event = 0; event < header->event_count; event++)
			print_counter(page, &page->rows[i], "event", header->event_names[event],
				      page->rows[i].member->counts[COUNT_EVENT + event]);
}

/* The ratio of their rates is the degradation over any span, however seldom they are scraped. */
static void print_comparison(struct page *page)
{
	begin_family(page, (struct metric_family){ "compared_cpu_seconds_total",
						   "CPU time that was compared with a baseline." });
	for (size_t i = 0; i < page->row_count; i++)
		print_counter(page, &page->rows[i], NULL, NULL, page->rows[i].member->compared_ns);
	begin_family(page,
		     (struct metric_family){ "baseline_cpu_seconds_total",
					     "What that time would have been at the baseline." });
	for (size_t i = 0; i < page->row_count; i++)
		print_counter(page, &page->rows[i], NULL, NULL, page->rows[i].member->baseline_ns);
}

static void print_vcpus(struct page *page, const struct part_counter *counter)
{
	begin_family(page, counter->family);
	for (size_t i = 0; i < page->row_count; i++) {
		const struct exported_tenant *const member = page->rows[i].member;

		for (size_t j = 0; j < member->vcpu_count; j++) {
			const char *const vcpu = (const char *)&member->vcpus[j];
			char number[sizeof("4294967295")];

			snprintf(number, sizeof(number), "%" PRIu32, member->vcpus[j].number);
			print_counter(page, &page->rows[i], "vcpu", number,
				      *(const int64_t *)(vcpu + counter->offset));
		}
	}
}

static void print_devices(struct page *page, const struct part_counter *counter)
{
	begin_family(page, counter->family);
	for (size_t i = 0; i < page->row_count; i++) {
		const struct exported_tenant *const member = page->rows[i].member;

		for (size_t j = 0; j < member->device_count; j++) {
			const char *const device = (const char *)&member->devices[j];

			print_counter(page, &page->rows[i], "device", member->devices[j].name,
				      *(const int64_t *)(device + counter->offset));
		}
	}
}

static void print_histogram(struct page *page, const struct row *row)
{
	uint64_t count = 0;
	size_t at = 0;

	for (size_t i = 0; i < COUNT_OF(buckets); i++) {
		while (at < WAIT_BUCKETS &&
		       (at < WAIT_BUCKETS - 1 ? wait_bounds_ns[at] : INT64_MAX) <=
			       buckets[i].bound_ns)
			count += row->member->waits[at++];
		begin_series(page, "_bucket");
		fputs(row->labels, page->stream);
		fputs(buckets[i].label, page->stream);
		print_value(page->stream, count, false);
	}
	begin_series(page, "_sum");
	fputs(row->labels, page->stream);
	putc('}', page->stream);
	print_value(page->stream, row->member->waits_ns, true);
	begin_series(page, "_count");
	fputs(row->labels, page->stream);
	putc('}', page->stream);
	print_value(page->stream, count, false);
}

static void print_waits(struct page *page)
{
	begin_family(page, (struct metric_family){ "wait_duration_seconds",
						   "Waits for a CPU, by their length." });
	for (size_t i = 0; i < page->row_count; i++)
		if (page->rows[i].member->waits_ns != UNKNOWN)
			print_histogram(page, &page->rows[i]);
}

static double degradation_of(const struct tenant_state *state)
{
	return state->now.degradation;
}

static double wait_slowdown_of(const struct tenant_state *state)
{
	return state->now.wait_slowdown;
}

static double baseline_of(const struct tenant_state *state)
{
	return state->baseline.cost;
}

static double baseline_seconds_of(const struct tenant_state *state)
{
	return state->baseline.cost / NS_PER_S;
}

static double predicted_of(const struct tenant_state *state)
{
	return state->now.predicted;
}

static double error_of(const struct tenant_state *state)
{
	return state->now.error;
}

static double drift_of(const struct tenant_state *state)
{
	return state->now.drift;
}

static double counted_of(const struct tenant_state *state)
{
	return state->sample && state->sample->counted ? state->sample->counted : NAN;
}

static const struct gauge {
	struct metric_family family;
	double (*value)(const struct tenant_state *state);
	enum metric metric; /* METRIC_NONE unless it is a baseline. */
} gauges[] = {
	{ { "degradation_ratio", "What neighbours add to its cost, in the latest interval." },
	  degradation_of,
	  METRIC_NONE },
	{ { "wait_slowdown_ratio", "Wait less throttling, over CPU time, in the latest interval." },
	  wait_slowdown_of,
	  METRIC_NONE },
	{ { "baseline_cpi", "Cycles per instruction when undisturbed." }, baseline_of, METRIC_CPI },
	{ { "baseline_work_cpu_seconds", "CPU time per unit of work when undisturbed." },
	  baseline_seconds_of,
	  METRIC_CPU_TIME_PER_WORK },
	{ { "predicted_degradation_ratio", "What the model predicts for the latest interval." },
	  predicted_of,
	  METRIC_NONE },
	{ { "prediction_error_ratio", "Cost over the predicted, less 1, if that lasts; else 0." },
	  error_of,
	  METRIC_NONE },
	{ { "drift_ratio", "A lasting change of cost that neighbours do not explain; else 0." },
	  drift_of,
	  METRIC_NONE },
	{ { "counted_ratio", "The least share of the latest interval that an event was counted." },
	  counted_of,
	  METRIC_NONE },
};

static void print_gauge(struct page *page, const struct gauge *gauge)
{
	begin_family(page, gauge->family);
	for (size_t i = 0; i < page->row_count; i++) {
		const struct tenant_state *const state = page->rows[i].member->state;
		const double value = state ? gauge->value(state) : NAN;

		if (!state || !isfinite(value))
			continue;
		begin_series(page, page->rows[i].labels);
		if (gauge->metric)
			print_label(page->stream, "baseline", baseline_name(state->baseline.kind));
		fprintf(page->stream, "} %.6g\n", value);
	}
}

static void print_status(struct page *page)
{
	begin_family(page, (struct metric_family){
				   "profile_info",
				   "How well its profile and the model describe a tenant." });
	for (size_t i = 0; i < page->row_count; i++) {
		const struct tenant_state *const state = page->rows[i].member->state;

		if (!state || state->status == STATUS_UNKNOWN)
			continue;
		begin_series(page, page->rows[i].labels);
		print_label(page->stream, "status", status_name(state->status));
		fputs("} 1\n", page->stream);
	}
}

static const struct blame *harm_of(const struct exported_tenants *exported,
				   const struct exported_tenant *member)
{
	const struct blame *const blame =
		member->state ? observer_blame(exported->observer, member->state) : NULL;

	return blame && blame->verdict != VERDICT_UNHARMED ? blame : NULL;
}

static int worst_first(const void *left, const void *right)
{
	const struct row *const a = left, *const b = right;

	return a->blame && b->blame ? blame_compare(a->blame, b->blame) : !a->blame - !b->blame;
}

/* The latest episode of a harm, if it goes on; or NULL. */
static const struct episode *current_episode(const struct blame *blame, enum harm harm,
					     struct moment now)
{
	for (size_t i = blame->episode_count; i--;) {
		const struct episode *const episode = &blame->episodes[i];

		if (episode->harm == harm)
			return episodes_go_on(&(struct episodes){ .open = *episode }, now) ? episode
											   : NULL;
	}
	return NULL;
}

static void begin_harm(struct page *page, const struct row *row, const struct episode *episode)
{
	begin_series(page, row->labels);
	print_label(page->stream, "harm", harm_specs[episode->harm].name);
}

static void print_size(struct page *page, const struct row *row, const struct episode *episode)
{
	begin_harm(page, row, episode);
	print_label(page->stream, "verdict", verdict_name(episode_verdict(episode)));
	fprintf(page->stream, "} %.6g\n", episode_size(episode).value);
}

static void print_start(struct page *page, const struct row *row, const struct episode *episode)
{
	begin_harm(page, row, episode);
	fprintf(page->stream, "} %.3f\n", seconds_of(episode->from_ns));
}

static void print_culprits(struct page *page, const struct row *row, const struct episode *episode)
{
	for (size_t i = 0; i < episode_culprits(episode); i++) {
		begin_harm(page, row, episode);
		print_label(page->stream, "culprit", episode->suspects[i].tenant.name);
		fprintf(page->stream, "} %.6g\n", episode_share(episode, &episode->suspects[i]));
	}
}

static const struct {
	struct metric_family family;
	void (*print)(struct page *page, const struct row *row, const struct episode *episode);
} harm_gauges[] = {
	{ { "harm_ratio", "A current harm's size: degradation, or seconds lost in a second." },
	  print_size },
	{ { "harm_start_time_seconds", "When a current harm began, since 1970." }, print_start },
	{ { "culprit_share_ratio", "A culprit's share of a current harm." }, print_culprits },
};

/* Reorders the rows. */
static void print_verdicts(struct page *page, struct moment now)
{
	const struct row *const rows = page->rows;
	size_t count = 0;

	qsort(page->rows, page->row_count, sizeof(*rows), worst_first);
	begin_family(page, (struct metric_family){ "blame_info",
						   "Why a tenant is slowed, and by whom most." });
	for (; count < page->row_count && count < BLAMED_MAX && rows[count].blame; count++) {
		const struct tenant *const culprit = blame_culprit(rows[count].blame);

		begin_series(page, rows[count].labels);
		print_label(page->stream, "verdict", verdict_name(rows[count].blame->verdict));
		print_label(page->stream, "culprit", culprit ? culprit->name : NULL);
		fputs("} 1\n", page->stream);
	}
	for (size_t gauge = 0; gauge < COUNT_OF(harm_gauges); gauge++) {
		begin_family(page, harm_gauges[gauge].family);
		for (size_t i = 0; i < count; i++)
			for (enum harm harm = 0; harm < HARM_KINDS; harm++) {
				const struct episode *const episode =
					current_episode(rows[i].blame, harm, now);

				if (episode)
					harm_gauges[gauge].print(page, &rows[i], episode);
			}
	}
}

static void print_own(struct page *page, const char *name, const char *help, int64_t count)
{
	begin_family(page, (struct metric_family){ name, help });
	begin_series(page, "");
	print_value(page->stream, count, page->in_seconds);
}

static void print_monitor(struct page *page, const struct prometheus_view *view)
{
	const struct exported_tenants *const exported = view->exported;

	print_own(page, "monitor_intervals_total", "Intervals measured.", exported->intervals);
	print_own(page, "monitor_watched_seconds_total", "The time that they cover.",
		  exported->watched_ns);
	print_own(page, "monitor_lost_seconds_total",
		  "CPU time that could not be charged to a tenant.", exported->lost_ns);
	if (exported->stolen_ns != UNKNOWN)
		print_own(page, "host_stolen_seconds_total",
			  "CPU time that a hypervisor took from the host.", exported->stolen_ns);
	print_own(page, "monitor_tenants", "Tenants that have series.", (int64_t)page->row_count);
	print_own(page, "monitor_has_cpi", "Whether cost is measured as cycles per instruction.",
		  exported->header->metric == METRIC_CPI);
	if (view->tracing != TRACING_OFF)
		print_own(page, "monitor_tracing", "Whether the rolling trace is still written.",
			  view->tracing == TRACING_ON);
}

void prometheus_print(const void *prometheus_view, FILE *stream)
{
	const struct prometheus_view *const view = prometheus_view;
	const struct exported_tenants *const exported = view->exported;
	struct page page = { .stream = stream,
			     .rows = xcalloc(exported->member_count, sizeof(*page.rows)) };

	for (size_t i = 0; i < exported->member_count; i++) {
		const struct exported_tenant *const member = exported->members[i];

		if (member->present)
			page.rows[page.row_count++] =
				(struct row){ member, labels_of(&member->tenant),
					      harm_of(exported, member) };
	}
	print_monitor(&page, view);
	print_counters(&page, exported->header);
	print_waits(&page);
	for (size_t i = 0; i < COUNT_OF(device_counters); i++)
		print_devices(&page, &device_counters[i]);
	print_comparison(&page);
	for (size_t i = 0; view->vcpus && i < COUNT_OF(vcpu_counters); i++)
		print_vcpus(&page, &vcpu_counters[i]);
	for (size_t i = 0; i < COUNT_OF(gauges); i++)
		if (!gauges[i].metric || gauges[i].metric == exported->header->metric)
			print_gauge(&page, &gauges[i]);
	print_status(&page);
	print_verdicts(&page, exported->latest);
	for (size_t i = 0; i < page.row_count; i++)
		free(page.rows[i].labels);
	free(page.rows);
}
