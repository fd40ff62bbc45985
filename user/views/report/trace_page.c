#include "user/views/report/trace_page.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "user/views/episode_list.h"
#include "user/views/next_step.h"
#include "user/views/verdict_text.h"

#define ROWS_MAX 200
#define VERDICTS_MAX 3
#define EPISODES_MAX 50

struct trace_report {
	FILE *page;
	const struct trace_header *header;
	const struct report_data *data;
};

static bool anyone_has(const struct report_data *data, enum track track)
{
	for (size_t i = 0; i < data->count; i++)
		if (data->sections[i].means[track].weight)
			return true;
	return false;
}

/* Without a degradation or a wait, nothing says that it was unharmed. */
static bool is_judged(const struct report_section *section)
{
	return section->blame->verdict != VERDICT_UNHARMED ||
	       section->means[TRACK_DEGRADATION].weight ||
	       section->means[TRACK_WAIT_SLOWDOWN].weight;
}

static void put_summary(const struct trace_report *report, const char *glob)
{
	const struct report_data *const data = report->data;
	FILE *const page = report->page;
	size_t judged = 0, harmed = 0;

	for (size_t i = 0; i < data->count; i++) {
		judged += is_judged(&data->sections[i]);
		harmed += data->sections[i].blame->verdict != VERDICT_UNHARMED;
	}
	fputs("<dl>", page);
	chart_put_start(page, data->span);
	page_fact(page, "Metric", metric_name(report->header->metric));
	page_fact(page, "Host", report->header->host_name);
	page_fact(page, "Host type", report->header->host_type);
	page_fact(page, "Only tenants", glob);
	fputs("</dl>\n<dl class='tiles'>", page);
	page_tile(page, "Recorded", data->seconds, UNIT_SECONDS);
	page_tile(page, "Intervals", data->intervals, UNIT_COUNT);
	page_tile(page, "Tenants", data->count, UNIT_COUNT);
	page_tile(page, "Slowed down", judged ? (double)harmed : NAN, UNIT_COUNT);
	page_tile(page, "Lost CPU time", data->lost_seconds, UNIT_SECONDS);
	page_tile(page, "Stolen CPU time", data->stolen_seconds, UNIT_SECONDS);
	fputs("</dl>\n", page);
	if (report->header->metric == METRIC_NONE)
		fputs("<p class='warning'><b>This trace has no hardware counters</b>, and no "
		      "counts of work from <code>--work-file</code>, so degradation is "
		      "unknown.</p>\n",
		      page);
	else if (anyone_has(data, TRACK_COST) && !anyone_has(data, TRACK_DEGRADATION))
		fputs("<p class='warning'><b>No tenant has a baseline</b>, so degradation is "
		      "unknown. Record for longer, or give <code>--baseline TRACE</code>.</p>\n",
		      page);
}

static void put_host(const struct trace_report *report)
{
	static const struct plot running = { "Running", "CPUs in use by all tenants", "use",
					     UNIT_NUMBER };
	static const struct plot waiting = { "Waiting", "threads that were ready and had no CPU",
					     "harm", UNIT_NUMBER };
	const struct report_data *const data = report->data;

	if (!anyone_has(data, TRACK_CPUS))
		return;
	fputs("<h2>Host</h2>\n<section id='host'>", report->page);
	chart_draw(report->page, &data->running, data->span, &running);
	chart_draw(report->page, &data->waiting, data->span, &waiting);
	fputs("</section>\n", report->page);
}

/* With a link, if it has plots. */
static void put_name(const struct trace_report *report, const struct tenant *tenant)
{
	bool plotted = false;

	for (size_t i = 0; i < report->data->plotted; i++)
		plotted |= report->data->sections[i].blame->victim.id == tenant->id;
	if (plotted)
		fprintf(report->page, "<a href='#tenant-%u'>", tenant->id);
	page_text(report->page, tenant->name);
	if (plotted)
		fputs("</a>", report->page);
}

static void put_cause(const struct trace_report *report, const struct episode *episode)
{
	const size_t culprits = episode_culprits(episode);

	fputs("<td>", report->page);
	for (size_t i = 0; i < culprits; i++) {
		fputs(i ? ", " : "", report->page);
		put_name(report, &episode->suspects[i].tenant);
		if (culprits > 1)
			fprintf(report->page, " %.0f%%",
				100 * episode_share(episode, &episode->suspects[i]));
	}
	if (!culprits)
		fputs(episode_verdict(episode) == VERDICT_OWN_LIMIT ? "its own limit"
								    : "no clear culprit",
		      report->page);
	fputs("</td>", report->page);
}

static void put_verdict(FILE *page, const struct blame *blame)
{
	char *const headline = blame_headline(blame), *const text = blame_text(blame);
	const struct next_step step = blame_next_step(blame);

	fprintf(page, "<p class='verdict %s'>", verdict_name(blame->verdict));
	if (step.command) {
		page_element(page, "b", headline);
		fputs("<br/>", page);
	}
	page_text(page, text);
	if (step.command) {
		fprintf(page, "<br/>Next, %s: <code>", step.purpose);
		page_whole_text(page, step.command);
		fputs("</code>", page);
	}
	fputs("</p>\n", page);
	free(step.command);
	free(text);
	free(headline);
}

static void put_answer(const struct trace_report *report)
{
	const struct report_data *const data = report->data;
	size_t harmed = 0, judged = 0;

	fputs("<section id='verdicts'>", report->page);
	for (size_t i = 0; i < data->count; i++) {
		judged += is_judged(&data->sections[i]);
		if (data->blames[i].verdict != VERDICT_UNHARMED && harmed++ < VERDICTS_MAX)
			put_verdict(report->page, &data->blames[i]);
	}
	if (!harmed)
		page_element(report->page, "h3",
			     judged ? "No tenant was seen to be slowed"
				    : "Too little was measured for a verdict");
	if (harmed > VERDICTS_MAX)
		fprintf(report->page, "<p class='note'>And <a href='#tenants'>%zu more</a>.</p>",
			harmed - VERDICTS_MAX);
	fputs("</section>\n", report->page);
}

static void put_episodes(const struct trace_report *report)
{
	const struct episode_list list =
		episode_list_of(report->data->blames, report->data->count, EPISODES_MAX);
	FILE *const page = report->page;

	if (!list.count)
		return;
	fputs("<h2>Episodes</h2>\n<p class='note'>The size is the degradation, or the share of the "
	      "time that was lost, summed over tasks.</p>\n<section id='episodes'>",
	      page);
	page_table_begin(page, "From|To|Victim|Harm|>Size|Culprit");
	for (size_t i = 0; i < list.count; i++) {
		const struct episode *const episode = list.items[i].episode;
		const struct episode_texts texts = episode_texts(episode);

		fprintf(page, "<tr><td>%s</td><td>%s</td><td>", texts.from, texts.to);
		put_name(report, list.items[i].victim);
		fprintf(page, "</td><td>%s</td><td class='n'>%s</td>",
			harm_specs[episode->harm].name, texts.size);
		put_cause(report, episode);
		fputs("</tr>\n", page);
	}
	page_table_end(page);
	if (list.omitted)
		fprintf(page, "<p class='note'>Smaller episodes left out: %zu.</p>", list.omitted);
	fputs("</section>\n", page);
	free(list.items);
}

/* The mean over the whole span, of what is 0 while the tenant does not run. */
static double over_span(const struct trace_report *report, const struct mean *mean)
{
	return mean->weight ? mean->sum / report->data->seconds : NAN;
}

static void put_row(const struct trace_report *report, const struct report_section *section)
{
	FILE *const page = report->page;

	fputs("<tr><td>", page);
	put_name(report, &section->blame->victim);
	fputs("</td>", page);
	page_element(page, "td", section->blame->victim.kind);
	page_cell(page, over_span(report, &section->means[TRACK_CPUS]), UNIT_PERCENT);
	page_cell(page, mean_value(&section->means[TRACK_WAIT_SLOWDOWN]), UNIT_PERCENT);
	page_cell(page, section->wait_p99, UNIT_SECONDS);
	page_cell(page, section->wait_max, UNIT_SECONDS);
	page_cell(page, over_span(report, &section->means[TRACK_THROTTLED]), UNIT_PERCENT);
	page_cell(page, mean_value(&section->means[TRACK_DEGRADATION]), UNIT_PERCENT);
	page_element(page, "td", baseline_name(section->baseline));
	if (section->blame->verdict != VERDICT_UNHARMED)
		put_cause(report, &section->blame->sum);
	else
		fputs(is_judged(section) ? "<td class='note'>not slowed down</td>" : "<td>-</td>",
		      page);
	fputs("</tr>\n", page);
}

static void put_rows(const struct trace_report *report, size_t first, size_t end)
{
	page_table_begin(report->page, "Tenant|Kind|>CPU|>Wait slowdown|>p99 wait|>Longest wait|"
				       ">Throttled|>Degradation|Baseline|Slowed down by");
	for (size_t i = first; i < end && i < ROWS_MAX; i++)
		put_row(report, &report->data->sections[i]);
	page_table_end(report->page);
}

static void put_tenants(const struct trace_report *report)
{
	const struct report_data *const data = report->data;
	FILE *const page = report->page;

	fputs("<h2>Tenants</h2>\n<p class='note'>The most harmed first, then the busiest. Figures "
	      "cover the whole time. Contention for the network is not attributed.</p>\n"
	      "<section id='tenants'>",
	      page);
	put_rows(report, 0, data->plotted);
	if (data->count > data->plotted) {
		fprintf(page, "<details><summary>%zu more, without plots</summary>",
			data->count - data->plotted);
		put_rows(report, data->plotted, data->count);
		fputs("<p class='note'>", page);
		if (data->count > ROWS_MAX)
			fprintf(page, "The last %zu are left out. ", data->count - ROWS_MAX);
		fputs("<code>--tenant GLOB</code> chooses whom to plot.</p></details>", page);
	}
	fputs("</section>\n", page);
}

static void put_suspects(const struct trace_report *report, const struct blame *blame)
{
	FILE *const page = report->page;

	page_table_begin(page, "Neighbour|Shared|>Its CPU in bad intervals|>Before|Share");
	for (size_t i = 0; i < blame->sum.suspect_count; i++) {
		const struct suspect *const suspect = &blame->sum.suspects[i];

		fputs("<tr><td>", page);
		put_name(report, &suspect->tenant);
		fputs("</td>", page);
		page_element(page, "td", harm_specs[blame->sum.harm].shared);
		page_cell(page, suspect->cpu_seconds / blame->sum.seconds, UNIT_PERCENT);
		page_cell(page, suspect->cpus_before, UNIT_PERCENT);
		page_bar(page, episode_share(&blame->sum, suspect), 1, UNIT_PERCENT);
		fputs("</tr>\n", page);
	}
	page_table_end(page);
}

static void put_plots(const struct trace_report *report, const struct report_section *section,
		      const struct section_plots *plots)
{
	static const struct plot cpi = { "CPI", "cycles per instruction", "cost", UNIT_NUMBER };
	static const struct plot work = { "Cost", "CPU time per unit of work", "cost",
					  UNIT_SECONDS };
	const struct plot tracks[TRACK_KINDS] = {
		[TRACK_DEGRADATION] = { "Degradation", "what neighbours add to its cost", "harm",
					UNIT_PERCENT },
		[TRACK_WAIT_SLOWDOWN] = { "Wait slowdown", "waiting for a CPU, over running on one",
					  "harm", UNIT_PERCENT },
		[TRACK_THROTTLED] = { "Throttled", "time held back by its own CPU limit", "harm",
				      UNIT_PERCENT },
		[TRACK_COST] = report->header->metric == METRIC_CPI ? cpi : work,
		[TRACK_CPUS] = { "CPU", "100% is one CPU", "use", UNIT_PERCENT },
	};
	const struct span span = report->data->span;

	for (size_t track = 0; track < TRACK_KINDS; track++)
		if (track == TRACK_THROTTLED ? section->means[track].sum
					     : section->means[track].weight)
			chart_draw(report->page, &plots->tracks[track], span, &tracks[track]);
	if (section->blame->verdict == VERDICT_NEIGHBOUR)
		chart_draw(report->page, &plots->culprit_cpus, span,
			   &(struct plot){ "The culprit's CPU", blame_culprit(section->blame)->name,
					   "suspect", UNIT_PERCENT });
}

static void put_section(const struct trace_report *report, size_t index)
{
	const struct report_section *const section = &report->data->sections[index];
	const struct tenant *const tenant = &section->blame->victim;
	FILE *const page = report->page;

	fprintf(page, "<section id='tenant-%u'><h3>", tenant->id);
	page_text(page, tenant->name);
	if (tenant->cgroup && strcmp(tenant->cgroup, tenant->name) != 0) {
		putc(' ', page);
		page_element(page, "small", tenant->cgroup);
	}
	fputs("</h3>\n", page);
	if (is_judged(section))
		put_verdict(page, section->blame);
	if (section->blame->sum.suspect_count)
		put_suspects(report, section->blame);
	put_plots(report, section, &report->data->plots[index]);
	fputs("</section>\n", page);
}

void report_trace(FILE *page, const char *name, const char *glob, const struct trace_header *header,
		  const struct report_data *data)
{
	const struct trace_report report = { page, header, data };

	page_begin(page, "trace report", name);
	if (data->count)
		put_answer(&report);
	put_summary(&report, glob);
	if (data->count) {
		put_episodes(&report);
		put_tenants(&report);
		put_host(&report);
		fputs("<h2>Timelines and blame</h2>\n<p class='note'>A line is the mean, and the "
		      "shading reaches the highest single interval. A gap is unknown.</p>\n",
		      page);
	} else {
		fputs("<p class='warning'>No such tenant ran in this time.</p>\n", page);
	}
	for (size_t i = 0; i < data->plotted; i++)
		put_section(&report, i);
	page_end(page);
}
