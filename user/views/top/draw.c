#include "user/views/top/draw.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "user/base/memory.h"
#include "user/base/text.h"
#include "user/views/top/episode_page.h"
#include "user/views/top/header.h"
#include "user/views/top/pages.h"
#include "user/views/top/text.h"
#include "user/views/verdict_text.h"

#define FOOTER_LINES 1

/* So many times a column's warning is an alarm. */
#define ALARM_FACTOR 3
#define ROUNDS_TO_ZERO 0.0005

static char *marked_label(const struct top_row *row)
{
	char *const label = top_tenant_label(row->state);
	char *const marked = xasprintf("%s%s", row->limited == LIMITED_YES ? "↓ " : "", label);

	free(label);
	return marked;
}

/* Of a column that holds names: the tenant's, or its culprits'. */
static char *names_text(const struct top_column *column, struct top_row *row)
{
	if (column == top_columns)
		return marked_label(row);
	return top_row_blame(row)->verdict == VERDICT_UNHARMED
		       ? xstrdup("")
		       : episode_cause_text(&top_row_blame(row)->sum);
}

/* No column of names needs more room than its longest. */
static unsigned widest(const struct top_state *state, const struct top_column *column)
{
	size_t longest = 0;

	if (!column->names)
		return column->width_max;
	for (size_t i = 0; i < state->row_count; i++) {
		char *const text = names_text(column, &state->rows[i]);
		char *const printable = text_printable(text);

		longest = MAX(longest, text_width(printable));
		free(printable);
		free(text);
	}
	return MIN(longest, column->width_max);
}

/* Gives each column a width, or 0. One cell parts two columns. */
static void lay_out(const struct top_state *state, unsigned *widths)
{
	unsigned *const limits = xcalloc(top_column_count, sizeof(*limits));
	const struct top_column *const sorted = state->view.order.column;
	const enum metric metric = state->playback->header->metric;
	int room = COLS + 1;

	for (size_t i = 0; i < top_column_count; i++) {
		if (top_column_applies(&top_columns[i], state->playback))
			widths[i] = top_columns[i].width;
		limits[i] = widest(state, &top_columns[i]);
		room -= widths[i] ? widths[i] + 1 : 0;
	}
	for (unsigned importance = 0; room < 0 && importance < top_columns[0].importance;
	     importance++)
		for (size_t i = 0; i < top_column_count; i++)
			if (widths[i] &&
			    top_column_importance(&top_columns[i], metric) == importance &&
			    &top_columns[i] != sorted) {
				room += widths[i] + 1;
				widths[i] = 0;
			}
	for (bool grew = true; grew;) {
		grew = false;
		for (size_t i = 0; room > 0 && i < top_column_count; i++)
			if (widths[i] && widths[i] < limits[i]) {
				widths[i]++;
				room--;
				grew = true;
			}
	}
	free(limits);
}

static char *aligned(const struct top_column *column, const char *text, unsigned width)
{
	return column->number ? xasprintf("%*s", (int)width, text) : fit_name(text, width);
}

static void draw_headings(const struct top_state *state, const unsigned *widths)
{
	const struct top_order order = state->view.order;
	const struct top_column *const marked = order.harmed_first ? NULL : order.column;
	int mark_x = 0;

	terminal_line(HEADER_LINES, STYLE_HEADING, xstrdup(""));
	for (size_t i = 0, x = 0; i < top_column_count; x += widths[i] + !!widths[i], i++) {
		const struct top_column *const column = &top_columns[i];

		terminal_put(HEADER_LINES, x, widths[i],
			     column == marked ? STYLE_CURSOR : STYLE_HEADING,
			     aligned(column, column->plain.heading, widths[i]));
		if (column == marked)
			mark_x = x + (column->number ? widths[i] : strlen(column->plain.heading));
	}
	if (marked)
		terminal_put(HEADER_LINES, mark_x, 1, STYLE_CURSOR,
			     xstrdup(!order.column->number == order.reversed ? "▼" : "▲"));
}

static char *cell_text(const struct top_column *column, struct top_row *row, enum metric metric,
		       unsigned width, enum style *style)
{
	double value;
	char *number, *cell;

	if (column == top_columns) {
		char *const label = marked_label(row);

		if (row->limited == LIMITED_YES)
			*style = STYLE_WARNING;
		cell = fit_name(label, width);
		free(label);
		return cell;
	}
	if (column->names) {
		const struct blame *const blame = top_row_blame(row);

		if (blame->verdict == VERDICT_NEIGHBOUR)
			*style = STYLE_ALARM;
		return blame->verdict == VERDICT_UNHARMED ? xstrdup("")
							  : fit_cause(&blame->sum, width);
	}
	if (column->text) {
		const char *const text = column->text(row);

		return aligned(column, text ? text : "-", width);
	}
	if (!column->number) {
		*style = top_is_slight(row->reading) ? STYLE_FAINT : STYLE_GRAPH;
		return top_column_history(top_column_of_harm(metric), row, width, NULL);
	}
	value = column->number(column, row);
	if (!(fabs(value) >= ROUNDS_TO_ZERO) || (column->per_work && top_is_slight(row->reading)))
		*style = STYLE_FAINT;
	else if (column->warning && value >= column->warning)
		*style = value >= ALARM_FACTOR * column->warning ? STYLE_ALARM : STYLE_WARNING;
	number = top_column_spell(column, value);
	cell = aligned(column, number, width);
	free(number);
	return cell;
}

static void draw_row(const struct top_state *state, size_t position, const unsigned *widths)
{
	struct top_row *const row = &state->rows[position];
	const int y = HEADER_LINES + 1 + position - state->list_scroll;
	const bool at_cursor = position == state->cursor;

	terminal_line(y, at_cursor ? STYLE_CURSOR : STYLE_PLAIN, xstrdup(""));
	for (size_t i = 0, x = 0; i < top_column_count; i++) {
		enum style style = row->state->sample ? STYLE_PLAIN : STYLE_FAINT;
		char *text;

		if (!widths[i])
			continue;
		text = cell_text(&top_columns[i], row, state->playback->header->metric, widths[i],
				 &style);
		terminal_put(y, x, widths[i], at_cursor ? STYLE_CURSOR : style, text);
		x += widths[i] + 1;
	}
}

static size_t excess(size_t count, size_t room)
{
	return count > room ? count - room : 0;
}

static void draw_list(struct top_state *state, size_t height)
{
	unsigned *const widths = xcalloc(top_column_count, sizeof(*widths));
	const size_t rows = state->body_height = height - 1;

	state->list_scroll =
		MIN(MIN(state->list_scroll, state->cursor), excess(state->row_count, rows));
	state->list_scroll += excess(state->cursor + 1, state->list_scroll + rows);
	lay_out(state, widths);
	draw_headings(state, widths);
	for (size_t i = state->list_scroll; i < MIN(state->row_count, state->list_scroll + rows);
	     i++)
		draw_row(state, i, widths);
	if (!state->row_count)
		terminal_line(HEADER_LINES + 1, STYLE_FAINT,
			      xstrdup(state->playback->shown.start_ns == UNKNOWN ? "Measuring…"
				      : *state->filter || state->view.tenant ? "No tenant matches."
									     : "No tenant ran."));
	free(widths);
}

/* Returns whether more lies below. */
static bool draw_page(struct top_state *state, size_t height)
{
	struct top_page_text page = state->page == PAGE_HELP
					    ? top_page_of_help(state, COLS)
					    : top_page_of_tenant(state, COLS, height);
	const size_t scroll_max = excess(page.count, height);

	state->body_height = height;
	state->page_scroll = MIN(state->page_scroll, scroll_max);
	for (size_t i = 0; i < MIN(page.count, height); i++) {
		const struct top_page_line *const line = &page.lines[state->page_scroll + i];

		terminal_line(HEADER_LINES + i, line->style, xstrdup(line->text));
		if (line->graph)
			terminal_put(HEADER_LINES + i, text_width(line->text) + 1,
				     text_width(line->graph), STYLE_GRAPH, xstrdup(line->graph));
	}
	top_page_release(&page);
	return state->page_scroll < scroll_max;
}

static void draw_prompt(const struct top_state *state)
{
	char *const text =
		state->prompt == PROMPT_FILTER
			? xasprintf("Filter: %s", state->filter)
			: xasprintf("Go to (5m, -30s, or a date and time): %s", state->time);
	const size_t width = text_width(text);

	terminal_line(LINES - 1, STYLE_STRONG, text);
	move(LINES - 1, MIN(width, (size_t)COLS - 1));
}

/* As many as fit before the limit. */
static void draw_keys(const struct top_key_help *keys, int limit)
{
	for (int x = 0; keys->keys; keys++) {
		const int key_width = text_width(keys->keys), action_width = strlen(keys->action);

		if (x + key_width + 1 + action_width > limit)
			break;
		terminal_put(LINES - 1, x, key_width, STYLE_KEY, xstrdup(keys->keys));
		terminal_put(LINES - 1, x + key_width + 1, action_width, STYLE_PLAIN,
			     xstrdup(keys->action));
		x += key_width + 1 + action_width + 2;
	}
}

static void draw_footer(const struct top_state *state, bool more)
{
	const char *const toggle = state->playback->playing ? "pause" : "play";
	const struct top_key_help list_keys[] = {
		{ "?", "help" },
		{ "q", "quit" },
		{ "Enter", "open" },
		{ "e", "episodes" },
		{ "/", "filter" },
		{ "<>", "sort" },
		{ "Space", toggle },
		{ "←→", "step" },
		{ "[]", "minute" },
		{ "t", "go to" },
		{ 0 },
	};
	const struct top_key_help page_keys[] = {
		{ "?", "help" },    { "q", "quit" },     { "Esc", "back" },
		{ "↑↓", "scroll" }, { "Space", toggle }, { "←→", "step" },
		{ "[]", "minute" }, { "t", "go to" },    { 0 },
	};
	const struct top_key_help episode_keys[] = {
		{ "?", "help" },  { "q", "quit" },         { "Esc", "back" },
		{ "↑↓", "move" }, { "Enter", "go there" }, { 0 },
	};
	const bool in_episodes = state->page == PAGE_EPISODES;
	const bool in_list = state->page == PAGE_LIST;
	const size_t count = in_list       ? state->row_count
			     : in_episodes ? state->episodes.list.count
					   : 0;
	const size_t cursor = in_list ? state->cursor : state->episode_cursor;
	char *const place =
		count ? xasprintf("%zu/%zu", cursor + 1, count) : xstrdup(more ? "more below" : "");
	const int width = strlen(place), limit = COLS - width - 1;

	if (state->notice)
		terminal_put(LINES - 1, 0, limit, STYLE_WARNING, xstrdup(state->notice));
	else if (*state->filter && in_list)
		terminal_put(LINES - 1, 0, limit, STYLE_STRONG,
			     xasprintf("Filter: %s  (Esc clears)", state->filter));
	else
		draw_keys(in_list ? list_keys : in_episodes ? episode_keys : page_keys, limit);
	terminal_put(LINES - 1, COLS - width, width, STYLE_FAINT, place);
}

void top_draw(struct top_state *state)
{
	const int height = LINES - HEADER_LINES - FOOTER_LINES;
	bool more = false;

	erase();
	if (height < 2 || COLS < 24) {
		terminal_line(0, STYLE_PLAIN, xstrdup("Too small"));
	} else {
		top_header_draw(state);
		if (state->page == PAGE_LIST)
			draw_list(state, height);
		else if (state->page == PAGE_EPISODES)
			top_episodes_draw(state, height);
		else
			more = draw_page(state, height);
		if (state->prompt)
			draw_prompt(state);
		else
			draw_footer(state, more);
	}
	curs_set(state->prompt != PROMPT_NONE);
	refresh();
}
