#include "user/views/top/state.h"

#include <curses.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <wctype.h>

#include "user/base/clock.h"
#include "user/base/memory.h"
#include "user/run/guardian.h"

#define ESCAPE '\033'
#define DELETE '\177'
#define CONTROL(letter) ((letter)&0x1f)

#define MINUTE_NS (60 * NS_PER_S)

/* An interval that is meant to start at some time starts a point later. */
#define SLACK_NS (5 * NS_PER_MS)

const struct top_key_help top_key_help[] = {
	{ "↑ ↓ j k", "Move; also PgUp, PgDn, Home and End" },
	{ "Enter", "Open the tenant: its history, vCPUs and neighbours" },
	{ "e", "List the episodes of harm; Enter goes to one" },
	{ "Esc", "Go back, or clear the filter" },
	{ "/", "Filter by kind, or by a part of the name or cgroup" },
	{ "< > s", "Sort by the previous or next column; r reverses" },
	{ "Space", "Pause or play" },
	{ "← → h l", "Step by an interval; [ ] by a minute, { } by an hour" },
	{ "0-9 $", "Go to the start, to that tenth, or to the end or the present" },
	{ "t", "Go to a time, as --from takes it" },
	{ "+ -", "Replay faster or slower" },
	{ "? q", "This help; quit" },
	{ 0 },
};

static bool is_listed(const struct top_state *state, const struct tenant *tenant)
{
	return tenant_matches(tenant, state->view.tenant) &&
	       (strcasestr(tenant->name, state->filter) ||
		!strcasecmp(tenant->kind, state->filter) ||
		(tenant->cgroup && strcasestr(tenant->cgroup, state->filter)));
}

static int update_episodes(struct top_state *state, struct error *error)
{
	const int err =
		episode_search_update(&state->episodes, state->playback, state->view.tenant, error);
	const size_t count = state->episodes.list.count;

	if (state->episode_cursor >= count)
		state->episode_cursor = count ? count - 1 : 0;
	return err;
}

/* Only root can read what the guardians have written down, and that tells only the present. */
static void mark_limited(struct top_state *state)
{
	const struct playback *const playback = state->playback;
	char *cgroups;

	if (playback->trace || playback->position != playback->last || geteuid())
		return;
	cgroups = guardians_limited();
	for (struct top_row *row = state->rows; row < state->rows + state->row_count; row++) {
		const char *const cgroup = row->state->tenant->cgroup;
		char *const line = xasprintf("\n%s\n", cgroup ? cgroup : "");

		row->limited = strstr(cgroups, line) ? LIMITED_YES : LIMITED_NO;
		free(line);
	}
	free(cgroups);
}

int top_state_update(struct top_state *state, struct error *error)
{
	const int err = playback_settle(state->playback, error);
	const struct observer *const observer = state->playback->observer;
	const struct tenant_state *states;
	size_t count;

	state->row_count = 0;
	if (err)
		return err;
	states = observer_states(observer, &count);
	state->rows = xreallocarray(state->rows, count, sizeof(*state->rows));
	for (size_t i = 0; i < count; i++)
		if (is_listed(state, states[i].tenant))
			state->rows[state->row_count++] = top_row_of(observer, &states[i]);
	mark_limited(state);
	top_rows_sort(state->rows, state->row_count, state->view.order);
	for (size_t i = 0; state->opened_id && i < state->row_count; i++)
		if (state->rows[i].state->tenant->id == state->opened_id)
			state->cursor = i;
	if (state->cursor >= state->row_count)
		state->cursor = state->row_count ? state->row_count - 1 : 0;
	return state->page == PAGE_EPISODES ? update_episodes(state, error) : 0;
}

void top_state_release(struct top_state *state)
{
	episode_search_release(&state->episodes);
	free(state->rows);
}

const struct tenant_state *top_state_opened(const struct top_state *state)
{
	size_t count;
	const struct tenant_state *const states =
		observer_states(state->playback->observer, &count);

	for (size_t i = 0; i < count; i++)
		if (states[i].tenant->id == state->opened_id)
			return &states[i];
	return NULL;
}

/* The far end is enforced when the list or the page is next laid out. */
static void scroll_by(struct top_state *state, int64_t by)
{
	size_t *const place = state->page == PAGE_LIST       ? &state->cursor
			      : state->page == PAGE_EPISODES ? &state->episode_cursor
							     : &state->page_scroll;

	*place = (int64_t)*place + by < 0 ? 0 : *place + by;
}

static void turn_to(struct top_state *state, enum top_page page)
{
	if (page == PAGE_LIST)
		state->opened_id = 0;
	state->page = page;
	state->page_scroll = 0;
}

/* Keys may come faster than frames, and those before this one may have changed the list. */
static int open_tenant(struct top_state *state, struct error *error)
{
	const int err = top_state_update(state, error);

	if (state->row_count) {
		state->opened_id = state->rows[state->cursor].state->tenant->id;
		turn_to(state, PAGE_TENANT);
	}
	return err;
}

/* Its last interval has the verdict, and the rest of it in the tenant's history. */
static int open_episode(struct top_state *state, struct error *error)
{
	struct playback *const playback = state->playback;
	const int err = top_state_update(state, error);
	const struct listed_episode *item;

	if (err || !state->episodes.list.count)
		return err;
	item = &state->episodes.list.items[state->episode_cursor];
	if (item->episode->to_ns <= playback_time(playback, playback->first)) {
		state->notice = "That time is no longer kept";
		return 0;
	}
	playback_go(playback, playback_find(playback, item->episode->to_ns - SLACK_NS));
	state->opened_id = item->victim->id;
	turn_to(state, PAGE_TENANT);
	return 0;
}

static void go_back(struct top_state *state)
{
	if (state->page == PAGE_LIST)
		*state->filter = '\0';
	turn_to(state, state->page == PAGE_HELP && state->opened_id ? PAGE_TENANT : PAGE_LIST);
}

static void sort_by(struct top_state *state, struct top_order order)
{
	state->view.order = order;
	state->cursor = 0;
}

static void sort_by_next(struct top_state *state, size_t step)
{
	const struct top_column *column = state->view.order.column;

	do
		column = &top_columns[(column - top_columns + step) % top_column_count];
	while (!column->sortable || !top_column_applies(column, state->playback));
	sort_by(state, (struct top_order){ .column = column });
}

static void go_to_time(struct top_state *state)
{
	struct playback *const playback = state->playback;
	const struct span live = { playback_time(playback, playback->first),
				   playback_time(playback, playback->last) };
	int64_t time_ns;

	if (state->view.read_time(state->time, playback->trace ? trace_span(playback->trace) : live,
				  &time_ns))
		playback_go(playback,
			    playback_find(playback,
					  time_ns + (time_ns < INT64_MAX - SLACK_NS) * SLACK_NS));
	else
		state->notice = "That is no time; try 5m, -30s or 2025-03-01 14:30";
}

static void edit(char entry[TOP_ENTRY_SIZE], int key)
{
	size_t length = strlen(entry);

	if (key == -KEY_BACKSPACE || key == DELETE || key == '\b') {
		while (length && (entry[--length] & 0xc0) == 0x80) /* The rest of a character. */
			;
	} else if (key == ESCAPE || key == CONTROL('u')) {
		length = 0;
	} else if (key > 0 && iswprint(key) && length + MB_LEN_MAX < TOP_ENTRY_SIZE) {
		length += wctomb(entry + length, key);
	}
	entry[length] = '\0';
}

static bool is_enter(int key)
{
	return key == '\n' || key == '\r' || key == -KEY_ENTER;
}

static void press_in_prompt(struct top_state *state, int key)
{
	const bool for_time = state->prompt == PROMPT_TIME;

	edit(for_time ? state->time : state->filter, key);
	if (key == ESCAPE || is_enter(key))
		state->prompt = PROMPT_NONE;
	else if (!for_time)
		state->cursor = 0;
	if (for_time && is_enter(key) && *state->time)
		go_to_time(state);
}

/* It moves by at least one interval, even over a gap in the trace. */
static void jump(struct playback *playback, int64_t by_ns)
{
	const int64_t found = playback_find(playback, playback_time(playback, playback->position) +
							      by_ns + SLACK_NS);

	playback_go(playback, found == playback->position ? found + (by_ns > 0 ? 1 : -1) : found);
}

static void press_for_time(struct playback *playback, int key)
{
	if (key >= '0' && key <= '9')
		playback_go(playback, playback->first + (playback->last + 1 - playback->first) *
								(key - '0') / 10);
	switch (key) {
	case ' ':
	case 'p':
		playback_play(playback, !playback->playing);
		break;
	case '+':
	case '=':
	case '-':
		playback_change_speed(playback, key != '-');
		break;
	case -KEY_LEFT:
	case 'h':
		playback_go(playback, playback->position - 1);
		break;
	case -KEY_RIGHT:
	case 'l':
		playback_go(playback, playback->position + 1);
		break;
	case '[':
	case ']':
		jump(playback, key == '[' ? -MINUTE_NS : MINUTE_NS);
		break;
	case '{':
	case '}':
		jump(playback, key == '{' ? -60 * MINUTE_NS : 60 * MINUTE_NS);
		break;
	case '$':
		playback_go(playback, playback->last);
		playback_play(playback, !playback->trace);
		break;
	default:
		break;
	}
}

/* Returns whether it is a key that scrolls. */
static bool press_to_scroll(struct top_state *state, int key)
{
	const int64_t screen = (int64_t)state->body_height;
	const struct {
		int key, letter;
		int64_t by;
	} moves[] = {
		{ -KEY_UP, 'k', -1 },
		{ -KEY_DOWN, 'j', 1 },
		{ -KEY_PPAGE, CONTROL('b'), -screen },
		{ -KEY_NPAGE, CONTROL('f'), screen },
		{ -KEY_HOME, 'g', -INT_MAX },
		{ -KEY_END, 'G', INT_MAX },
	};

	for (size_t i = 0; i < COUNT_OF(moves); i++) {
		if (key == moves[i].key || (key == moves[i].letter && !state->prompt)) {
			scroll_by(state, moves[i].by);
			return true;
		}
	}
	return false;
}

static void press_command(struct top_state *state, int key)
{
	const struct top_order order = state->view.order;

	switch (key) {
	case ESCAPE:
		go_back(state);
		break;
	case '?':
	case -KEY_F(1):
		if (state->page == PAGE_HELP)
			go_back(state);
		else
			turn_to(state, PAGE_HELP);
		break;
	case 'e':
		turn_to(state, state->page == PAGE_EPISODES ? PAGE_LIST : PAGE_EPISODES);
		break;
	case '/':
		turn_to(state, PAGE_LIST);
		state->prompt = PROMPT_FILTER;
		break;
	case 't':
		*state->time = '\0';
		state->prompt = PROMPT_TIME;
		break;
	case '<':
	case '>':
	case 's':
		sort_by_next(state, key == '<' ? top_column_count - 1 : 1);
		break;
	case 'r':
		sort_by(state, (struct top_order){ order.column, .reversed = !order.reversed });
		break;
	case 'q':
	case -KEY_F(10):
		state->done = true;
		break;
	default:
		press_for_time(state->playback, key);
	}
}

int top_state_press(struct top_state *state, int key, struct error *error)
{
	state->notice = NULL;
	if (press_to_scroll(state, key))
		return state->page == PAGE_LIST || state->page == PAGE_EPISODES
			       ? top_state_update(state, error)
			       : 0;
	if (state->prompt)
		press_in_prompt(state, key);
	else if (is_enter(key) && state->page == PAGE_LIST)
		return open_tenant(state, error);
	else if (is_enter(key) && state->page == PAGE_EPISODES)
		return open_episode(state, error);
	else
		press_command(state, is_enter(key) ? ESCAPE : key);
	return 0;
}
