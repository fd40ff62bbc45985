#include "user/views/top/pages.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "user/base/clock.h"
#include "user/base/compare.h"
#include "user/base/memory.h"
#include "user/base/text.h"
#include "user/trace/wait_parts.h"
#include "user/views/next_step.h"
#include "user/views/top/text.h"
#include "user/views/verdict_text.h"

#define NEIGHBOURS_MAX 10
#define NAME_WIDTH 28
#define ROOMY_HEIGHT 28
#define VCPU_HEADING "VCPU    CPU   WAIT    CPI "

/* Both take the text over. */
static void add(struct top_page_text *page, enum style style, char *text)
{
	struct top_page_line *const line = APPEND(page->lines, page->count);

	line->style = style;
	line->text = text;
}

static void add_wrapped(struct top_page_text *page, enum style style, char *text)
{
	char *const printable = text_printable(text);

	for (const char *rest = printable; *rest; rest += *rest == ' ') {
		const size_t bytes = fit_line(rest, page->width);

		add(page, style, xasprintf("%.*s", (int)bytes, rest));
		rest += bytes;
	}
	free(printable);
	free(text);
}

/* Appends a cell to the last line, aligned to the right, and frees it. */
static void add_cell(struct top_page_text *page, int width, char *cell)
{
	char **const text = &page->lines[page->count - 1].text;
	char *const longer = xasprintf("%s %*s", *text, width, cell);

	free(*text);
	free(cell);
	*text = longer;
}

static void add_heading(struct top_page_text *page, char *text)
{
	if (page->count && page->roomy)
		add(page, STYLE_PLAIN, xstrdup(""));
	add(page, STYLE_HEADING, text);
}

static void add_fact(struct top_page_text *page, const char *label, const char *value)
{
	if (value)
		add_wrapped(page, STYLE_PLAIN, xasprintf("%s: %s", label, value));
}

static void add_baseline(struct top_page_text *page, struct baseline baseline, enum metric metric)
{
	static const char *const sources[] = {
		[BASELINE_LEARNED] = "learned: its cost without its neighbours' effects",
		[BASELINE_TRACE] = "from the baseline trace",
		[BASELINE_PROFILE] = "from its saved profile",
	};
	char *const cost = fit_number(baseline.cost);

	if (baseline.kind != BASELINE_NONE)
		add_wrapped(page, STYLE_PLAIN,
			    xasprintf("Baseline: %s %s, %s", metric_name(metric), cost,
				      sources[baseline.kind]));
	else if (metric != METRIC_NONE)
		add_fact(page, "Baseline", "none yet");
	free(cost);
}

static void add_status(struct top_page_text *page, enum status status)
{
	static const char *const meanings[] = {
		[STATUS_OK] = "it behaves as its profile says",
		[STATUS_EXTRAPOLATED] = "the model was trained on no such profiles or mix",
		[STATUS_PARTIAL] = "the prediction leaves out busy neighbours without a profile",
		[STATUS_MISPREDICTED] = "its cost stays off the prediction; retrain the model",
		[STATUS_STALE] = "its own cost has changed; profile it again",
	};

	if (status != STATUS_UNKNOWN)
		add_wrapped(page, status >= STATUS_MISPREDICTED ? STYLE_WARNING : STYLE_PLAIN,
			    xasprintf("Status: %s: %s", status_name(status), meanings[status]));
}

static void add_limits(struct top_page_text *page, const struct sample *sample)
{
	for (size_t i = 0; i < sample->limit_count; i++)
		add_wrapped(page, STYLE_PLAIN,
			    xasprintf("Limit: %s %s, set by %s", sample->limits[i].file,
				      sample->limits[i].value, sample->limits[i].cgroup));
}

static void add_verdict(struct top_page_text *page, const struct blame *blame)
{
	const struct next_step step = blame_next_step(blame);

	if (!step.command) {
		add_fact(page, "Verdict", "not seen to be slowed now");
		return;
	}
	add_wrapped(page, STYLE_WARNING, blame_headline(blame));
	add_wrapped(page, STYLE_PLAIN, blame_text(blame));
	add_wrapped(page, STYLE_PLAIN, xasprintf("Next, %s:", step.purpose));
	add_wrapped(page, STYLE_STRONG, step.command);
}

static void add_identity(struct top_page_text *page, struct top_row *row,
			 const struct trace_header *header)
{
	const struct tenant_state *const shown = row->state;
	const struct tenant *const tenant = shown->tenant;
	char *const cpus =
		shown->sample ? trace_header_cpus_text(header, shown->sample->places) : NULL;

	add_wrapped(page, STYLE_HEADING,
		    xasprintf("%s (%s)%s%s", tenant->name, tenant->kind, cpus ? " on CPUs " : "",
			      cpus ? cpus : ""));
	add_verdict(page, top_row_blame(row));
	add_fact(page, "Cgroup", tenant->cgroup);
	add_fact(page, "UUID", tenant->uuid);
	add_fact(page, "Namespace", tenant->namespace);
	if (shown->sample) {
		add_fact(page, "Busiest process", shown->sample->process);
		add_limits(page, shown->sample);
	}
	add_baseline(page, shown->baseline, header->metric);
	add_status(page, shown->status);
	free(cpus);
}

static void add_history(struct top_page_text *page, const struct top_row *row,
			const struct playback *playback)
{
	const size_t room = page->width - strlen("HISTORY   NOW  PEAK ");
	const size_t width = room < HISTORY_WINDOW ? room : HISTORY_WINDOW;

	add_heading(page, xasprintf("HISTORY   NOW  PEAK the last %zu intervals", width));
	for (const struct top_column *c = top_columns; c < top_columns + top_column_count; c++) {
		char *sparkline;
		double peak;

		if (!c->number || !top_column_applies(c, playback))
			continue;
		sparkline = top_column_history(c, row, width, &peak);
		add(page, isnan(peak) ? STYLE_FAINT : STYLE_PLAIN, fit_text(c->plain.heading, 7));
		add_cell(page, 5, top_column_spell(c, c->number(c, row)));
		add_cell(page, 5, top_column_spell(c, peak));
		page->lines[page->count - 1].graph = sparkline;
	}
}

static const struct suspect *find_suspect(const struct blame *blame,
					  const struct tenant_state *other)
{
	for (size_t i = 0; i < blame->sum.suspect_count; i++)
		if (blame->sum.suspects[i].tenant.id == other->tenant->id)
			return &blame->sum.suspects[i];
	return NULL;
}

struct nearby_tenant {
	const struct tenant_state *state;
	const struct suspect *suspect; /* Or NULL. */
	enum closeness closeness;
};

/* Suspects by their rank, then the others by their use of CPU. */
static int compare_neighbours(const void *left, const void *right)
{
	const struct nearby_tenant *const a = left, *const b = right;
	const double x = fmax(a->state->now.cpus, 0), y = fmax(b->state->now.cpus, 0);

	if (a->suspect && b->suspect)
		return (int)(a->suspect - b->suspect);
	if (a->suspect || b->suspect)
		return a->suspect ? -1 : 1;
	return x != y ? COMPARE(y, x) : (int)(a->state - b->state);
}

static void add_neighbour(struct top_page_text *page, const struct nearby_tenant *neighbour,
			  const struct episode *sum)
{
	static const char *const shares[] = {
		[CLOSENESS_NONE] = "-", [CLOSENESS_CACHE] = "cache", [CLOSENESS_CPU] = "CPU"
	};
	const struct suspect *const suspect = neighbour->suspect;

	add(page, STYLE_PLAIN, fit_name(neighbour->state->tenant->name, NAME_WIDTH));
	add_cell(page, 6, xstrdup(shares[neighbour->closeness]));
	add_cell(page, 6, fit_percent(neighbour->state->now.cpus));
	if (!suspect)
		return;
	add_cell(page, 6, fit_percent(episode_share(sum, suspect)));
	add_cell(page, 13, fit_percent(suspect->cpu_seconds / sum->seconds));
	add_cell(page, 10, fit_percent(suspect->cpus_before));
}

static void add_neighbours(struct top_page_text *page, struct top_row *row)
{
	size_t total, count = 0;
	const struct tenant_state *const states = observer_states(row->observer, &total);
	struct nearby_tenant *const neighbours = xcalloc(total, sizeof(*neighbours));

	for (const struct tenant_state *other = states; other < states + total; other++) {
		const struct nearby_tenant neighbour = {
			other, find_suspect(top_row_blame(row), other),
			observer_closeness(row->observer, row->state, other)
		};

		if (other != row->state && (neighbour.closeness || neighbour.suspect))
			neighbours[count++] = neighbour;
	}
	qsort(neighbours, count, sizeof(*neighbours), compare_neighbours);
	add_heading(page, xasprintf("%-*s SHARES    CPU  SHARE  CPU WHEN BAD     BEFORE",
				    NAME_WIDTH, "NEIGHBOUR"));
	for (size_t i = 0; i < count && i < NEIGHBOURS_MAX; i++)
		add_neighbour(page, &neighbours[i], &top_row_blame(row)->sum);
	if (count > NEIGHBOURS_MAX)
		add(page, STYLE_FAINT, xasprintf("and %zu more", count - NEIGHBOURS_MAX));
	else if (!count)
		add(page, STYLE_FAINT, xstrdup("None is known to share a CPU or a cache."));
	free(neighbours);
}

static double share(int64_t part, int64_t whole)
{
	return part == UNKNOWN || whole <= 0 ? NAN : (double)part / whole;
}

static char *holder_label(const struct observer *observer, struct wait_part part)
{
	static const char *const words[] = { [HOLDER_SELF] = "(its own threads)",
					     [HOLDER_QUOTA] = "(nobody: a quota)",
					     [HOLDER_OTHER] = "(other)" };
	size_t count;
	const struct tenant_state *const states = observer_states(observer, &count);

	for (size_t i = 0; part.kind == HOLDER_NEIGHBOUR && i < count; i++)
		if (states[i].tenant->id == part.holder_id)
			return top_tenant_label(&states[i]);
	return xstrdup(words[part.kind] ? words[part.kind] : "-");
}

static void add_holders(struct top_page_text *page, const struct top_row *row)
{
	const struct sample *const sample = row->state->sample;
	struct wait_part parts[WAIT_PARTS_MAX];
	size_t count;

	if (!sample || sample->counts[COUNT_NEIGHBOUR_WAIT_NS] == UNKNOWN)
		return;
	count = sample_wait_parts(sample, parts);
	if (count)
		add_heading(page, xasprintf("%-*s WAITms  SHARE", NAME_WIDTH, "WHO HELD THE CPU"));
	for (size_t i = 0; i < count; i++) {
		char *const label = holder_label(row->observer, parts[i]);

		add(page, STYLE_PLAIN, fit_name(label, NAME_WIDTH));
		add_cell(page, 6, fit_number(share(parts[i].wait_ns, NS_PER_MS)));
		add_cell(page, 6,
			 fit_percent(share(parts[i].wait_ns, sample->counts[COUNT_WAIT_NS])));
		free(label);
	}
}

static void add_devices(struct top_page_text *page, const struct sample *sample,
			int64_t duration_ns)
{
	if (!sample || !sample->device_count)
		return;
	add_heading(page, xasprintf("%-*s READ B/s WRITTEN B/s REQUESTS/s", NAME_WIDTH, "DEVICE"));
	for (size_t i = 0; i < sample->device_count; i++) {
		const struct device_io *const device = &sample->devices[i];

		add(page, STYLE_PLAIN, fit_name(device->name, NAME_WIDTH));
		add_cell(page, 8, fit_number(share(device->read_bytes, duration_ns) * NS_PER_S));
		add_cell(page, 11,
			 fit_number(share(device->written_bytes, duration_ns) * NS_PER_S));
		add_cell(page, 10, fit_number(share(device->requests, duration_ns) * NS_PER_S));
	}
}

/* Several to a line, for a VM may have a hundred. */
static void add_vcpus(struct top_page_text *page, const struct sample *sample, int64_t duration_ns)
{
	const size_t fitting = page->width / (strlen(VCPU_HEADING) + 1);
	const size_t across = fitting ? fitting : 1;

	if (!sample || !sample->vcpu_count)
		return;
	add_heading(page, xstrdup(VCPU_HEADING));
	for (size_t i = 1; i < across && i < sample->vcpu_count; i++)
		add_cell(page, 0, xstrdup(VCPU_HEADING));
	for (size_t i = 0; i < sample->vcpu_count; i++) {
		const struct vcpu *const vcpu = &sample->vcpus[i];

		if (i % across)
			add_cell(page, 5, xasprintf("%u", vcpu->number));
		else
			add(page, STYLE_PLAIN, xasprintf("%4u", vcpu->number));
		add_cell(page, 6, fit_percent(share(vcpu->cpu_ns, duration_ns)));
		add_cell(page, 6, fit_percent(share(vcpu->wait_ns, vcpu->cpu_ns)));
		add_cell(page, 6, fit_number(vcpu_cpi(vcpu)));
	}
}

struct top_page_text top_page_of_tenant(const struct top_state *state, size_t width, size_t height)
{
	const struct playback *const playback = state->playback;
	const struct tenant_state *const shown = top_state_opened(state);
	struct top_page_text page = { .width = width, .roomy = height >= ROOMY_HEIGHT };
	struct top_row row;

	if (!shown) {
		add_wrapped(&page, STYLE_FAINT,
			    xstrdup("This tenant did not run around this time."));
		return page;
	}
	row = top_row_of(playback->observer, shown);
	add_identity(&page, &row, playback->header);
	add_holders(&page, &row);
	add_history(&page, &row, playback);
	add_vcpus(&page, shown->sample, playback->shown.duration_ns);
	add_devices(&page, shown->sample, playback->shown.duration_ns);
	add_neighbours(&page, &row);
	return page;
}

static void add_term(struct top_page_text *page, const char *term, const char *meaning)
{
	add(page, STYLE_PLAIN, fit_text(term, 8));
	add_cell(page, 0, xstrdup(meaning));
}

struct top_page_text top_page_of_help(const struct top_state *state, size_t width)
{
	struct top_page_text page = { .width = width, .roomy = true };

	add_heading(&page, xstrdup("KEYS"));
	for (const struct top_key_help *help = top_key_help; help->keys; help++)
		add_term(&page, help->keys, help->action);
	add_heading(&page, xstrdup("COLUMNS"));
	for (const struct top_column *c = top_columns; c < top_columns + top_column_count; c++)
		if (c->width && top_column_applies(c, state->playback))
			add_term(&page, c->plain.heading, c->help);
	add(&page, STYLE_PLAIN, xstrdup(""));
	add_wrapped(&page, STYLE_FAINT,
		    xstrdup("A tenant counts as slowed while an episode of harm goes on. "
			    "A dash is unknown; `cotenant doctor` says what this host can measure. "
			    "Contention for the network is not attributed."));
	return page;
}

void top_page_release(struct top_page_text *page)
{
	for (size_t i = 0; i < page->count; i++) {
		free(page->lines[i].text);
		free(page->lines[i].graph);
	}
	free(page->lines);
}
