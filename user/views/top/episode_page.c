#include "user/views/top/episode_page.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "user/base/memory.h"
#include "user/views/top/header.h"
#include "user/views/top/terminal.h"
#include "user/views/top/text.h"

#define FIXED_WIDTH 48 /* Of all but the names. */
#define VICTIM_WIDTH_MIN 8
#define VICTIM_WIDTH_MAX 40

static int victim_width(void)
{
	return MIN(MAX((COLS - FIXED_WIDTH) * 2 / 5, VICTIM_WIDTH_MIN), VICTIM_WIDTH_MAX);
}

static void draw_line(int y, enum style style, const struct episode_texts *texts,
		      const char *victim, const char *harm, const char *cause)
{
	const char *const time_of_day = strchr(texts->to + 1, 'T');
	char *const name = fit_name(victim, victim_width());

	terminal_line(y, style,
		      xasprintf("%-19s %-8s %s %-11s %5s %s", texts->from,
				time_of_day ? time_of_day + 1 : texts->to, name, harm, texts->size,
				cause));
	free(name);
}

static char *status_text(const struct top_state *state)
{
	const struct episode_search *const search = &state->episodes;
	const struct playback *const playback = state->playback;

	if (search->unfinished)
		return xasprintf(
			"Searching the trace… %d%%",
			(int)(100 * search->searched / (playback->last + 1 - playback->first)));
	if (search->list.omitted)
		return xasprintf("Smaller episodes left out: %zu.", search->list.omitted);
	return xstrdup(search->list.count ? "" : "No tenant was seen to be slowed.");
}

void top_episodes_draw(struct top_state *state, size_t height)
{
	const struct episode_list *const list = &state->episodes.list;
	const size_t rows = state->body_height = MAX(height - 2, 1);
	const size_t first = state->episode_cursor / rows * rows;
	int y = HEADER_LINES;

	draw_line(y++, STYLE_HEADING, &(struct episode_texts){ "FROM", "TO", "SIZE" }, "VICTIM",
		  "HARM", "CULPRIT");
	for (size_t i = first; i < MIN(list->count, first + rows); i++) {
		const struct episode *const episode = list->items[i].episode;
		const struct episode_texts texts = episode_texts(episode);
		char *const cause = fit_cause(episode, MAX(COLS - FIXED_WIDTH - victim_width(), 1));

		draw_line(y++, i == state->episode_cursor ? STYLE_CURSOR : STYLE_PLAIN, &texts,
			  list->items[i].victim->name, harm_specs[episode->harm].name, cause);
		free(cause);
	}
	terminal_line(y, STYLE_FAINT, status_text(state));
}
