#include "user/views/top/header.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "user/base/clock.h"
#include "user/base/memory.h"
#include "user/base/text.h"
#include "user/views/top/terminal.h"
#include "user/views/top/text.h"
#include "user/views/verdict_text.h"

struct headcount {
	size_t tenants, slowed, stale, mispredicted;
	size_t by_baseline[BASELINE_PROFILE + 1];
	const struct blame *worst[2]; /* Of the chosen tenants that are slowed; or NULL. */
	double cpus;                  /* NAN if no tenant's is known. */
};

static void keep_if_worst(const struct blame *worst[2], const struct blame *blame)
{
	if (!worst[0] || blame_compare(blame, worst[0]) < 0) {
		worst[1] = worst[0];
		worst[0] = blame;
	} else if (!worst[1] || blame_compare(blame, worst[1]) < 0) {
		worst[1] = blame;
	}
}

static struct headcount count_heads(const struct observer *observer, const char *glob)
{
	struct headcount heads = { .cpus = NAN };
	const struct tenant_state *const states = observer_states(observer, &heads.tenants);

	for (size_t i = 0; i < heads.tenants; i++) {
		const struct reading *const now = &states[i].now;
		const struct blame *const blame = observer_blame(observer, &states[i]);

		heads.by_baseline[states[i].baseline.kind]++;
		if (blame->verdict != VERDICT_UNHARMED) {
			heads.slowed++;
			if (tenant_matches(states[i].tenant, glob))
				keep_if_worst(heads.worst, blame);
		}
		heads.stale += states[i].status == STATUS_STALE;
		heads.mispredicted += states[i].status == STATUS_MISPREDICTED;
		if (states[i].sample && !isnan(now->cpus))
			heads.cpus = fmax(heads.cpus, 0) + now->cpus;
	}
	return heads;
}

static char *mode_text(const struct playback *playback)
{
	if (!playback->playing)
		return xstrdup(playback->trace && playback->position == playback->last ? "END"
										       : "PAUSED");
	return playback->trace ? xasprintf("PLAYING %ux", playback->speed) : xstrdup("LIVE");
}

static void draw_title(const struct top_state *state)
{
	const struct playback *const playback = state->playback;
	const struct interval *const shown = &playback->shown;
	char *const time = shown->start_ns == UNKNOWN
				   ? xstrdup("cotenant")
				   : fit_time(shown->start_ns, shown->duration_ns);
	char *const mode = mode_text(playback);
	char *const lost = shown->lost_ns > 0 ? xasprintf("%.3g s of CPU time lost  ",
							  seconds_of(shown->lost_ns))
					      : xstrdup("");
	const char *const trace = state->view.title, *const host = playback->header->host_name;
	char *const title = xasprintf("%s%s%s%s%s", host ? host : "", host && trace ? ", " : "",
				      trace ? trace : "", shown->phase ? ", phase " : "",
				      shown->phase ? shown->phase : "");
	const int left = strlen(time) + 2, mode_x = COLS - strlen(mode);
	const int lost_x = mode_x - strlen(lost), room = lost_x - left - 1;

	terminal_put(0, 0, left, STYLE_STRONG, time);
	if (room > 0)
		terminal_put(0, left, room, STYLE_PLAIN, fit_name(title, room));
	terminal_put(0, lost_x, mode_x - lost_x, STYLE_ALARM, lost);
	terminal_put(0, mode_x, COLS, playback->playing ? STYLE_STRONG : STYLE_WARNING, mode);
	free(title);
}

/* As "CPU [||||     1.5/4]". It frees the figure. */
static void draw_meter(int x, int width, const char *label, const char *bar, double share,
		       char *figure)
{
	const int inside_x = x + strlen(label) + 2, inside = x + width - 1 - inside_x;
	const int figure_width = strlen(figure);
	const int room = inside - figure_width - 1;

	if (room < 0) {
		free(figure);
		return;
	}
	terminal_put(3, x, width, STYLE_KEY, xstrdup(label));
	terminal_put(3, inside_x - 1, inside + 2, STYLE_PLAIN, xasprintf("[%*s]", inside, figure));
	for (int i = 0; i < round(fmin(fmax(share, 0), 1) * room); i++)
		terminal_put(3, inside_x + i, 1, STYLE_METER, xstrdup(bar));
	free(figure);
}

static void draw_cpu_meter(const struct playback *playback, double cpus)
{
	const struct trace_header *const header = playback->header;
	const struct interval *const shown = &playback->shown;
	char *const used = isnan(cpus) ? xstrdup("-") : xasprintf("%.1f", cpus);
	char *const stolen =
		shown->stolen_ns > 0
			? xasprintf(", %.2f stolen", (double)shown->stolen_ns / shown->duration_ns)
			: xstrdup("");

	if (header->cpu_count)
		draw_meter(0, COLS / 2 - 1, "CPUs", "|", cpus / header->cpu_count,
			   xasprintf("%s/%zu%s", used, header->cpu_count, stolen));
	else
		draw_meter(0, COLS / 2 - 1, "CPUs", "|", 0, xstrdup(used));
	free(stolen);
	free(used);
}

static void draw_time_meter(const struct playback *playback)
{
	const int64_t first_ns = playback_time(playback, playback->first),
		      last_ns = playback_time(playback, playback->last);
	const int64_t now_ns = playback_time(playback, playback->position),
		      steps = playback->last - playback->first;
	char *const part = fit_duration(playback->trace ? now_ns - first_ns : last_ns - now_ns);
	char *const whole = fit_duration(last_ns - first_ns);
	char *figure;

	if (playback->trace)
		figure = xasprintf("%s/%s", part, whole);
	else if (playback->position < playback->last)
		figure = xasprintf("%s ago", part);
	else
		figure = xasprintf("now; %s kept", whole);
	draw_meter(COLS / 2, COLS - COLS / 2, "Time", "━",
		   steps > 0 ? (double)(playback->position - playback->first) / steps : 1, figure);
	free(part);
	free(whole);
}

static void print_baselines(FILE *line, const struct headcount *heads)
{
	const char *lead = "Baseline:";

	if (heads->by_baseline[BASELINE_NONE] == heads->tenants)
		fputs("No baseline yet.", line);
	for (enum baseline_kind kind = BASELINE_LEARNED; kind <= BASELINE_PROFILE; kind++) {
		if (!heads->by_baseline[kind])
			continue;
		fprintf(line, "%s %s=%s", lead, top_baseline_letter(kind), baseline_name(kind));
		lead = "";
	}
}

static void draw_summary(const struct headcount *heads, enum metric metric)
{
	char *text;
	size_t size;
	FILE *const line = xmemstream(&text, &size);

	fprintf(line, "%zu tenant%s", heads->tenants, heads->tenants == 1 ? "" : "s");
	fprintf(line, ", %zu slowed", heads->slowed);
	if (heads->stale)
		fprintf(line, ", %zu stale", heads->stale);
	if (heads->mispredicted)
		fprintf(line, ", %zu mispredicted", heads->mispredicted);
	fputs(". ", line);
	if (metric == METRIC_NONE)
		fputs("No hardware counters or --work-file, so no DEGR.", line);
	else
		print_baselines(line, heads);
	fclose(line);
	terminal_line(4, STYLE_PLAIN, text);
}

/* The worst may take both lines. */
static void draw_verdicts(const struct blame *const worst[2])
{
	char *const headline = blame_headline(worst[0]), *const text = text_printable(headline);
	const size_t bytes = fit_line(text, COLS);

	terminal_line(1, STYLE_ALARM, xasprintf("%.*s", (int)bytes, text));
	if (text[bytes])
		terminal_line(2, STYLE_ALARM, xasprintf(" %s", text + bytes));
	else if (worst[1])
		terminal_line(2, STYLE_WARNING, blame_headline(worst[1]));
	free(text);
	free(headline);
}

void top_header_draw(const struct top_state *state)
{
	const struct playback *const playback = state->playback;
	const struct headcount heads = count_heads(playback->observer, state->view.tenant);

	draw_title(state);
	draw_cpu_meter(playback, heads.cpus);
	draw_time_meter(playback);
	if (playback->last < 0)
		return;
	if (heads.worst[0])
		draw_verdicts(heads.worst);
	else
		terminal_line(1, STYLE_STRONG,
			      xasprintf("No %stenant is seen to be slowed",
					heads.slowed ? "chosen " : ""));
	draw_summary(&heads, playback->header->metric);
}
