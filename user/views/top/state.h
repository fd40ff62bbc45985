/* What the user of top has chosen, and the keys that change it. Nothing here draws. */
#pragma once

#include "user/base/error.h"
#include "user/views/top/episode_search.h"
#include "user/views/top/top.h"

#define TOP_ENTRY_SIZE 256

enum top_page {
	PAGE_LIST,
	PAGE_TENANT,
	PAGE_EPISODES,
	PAGE_HELP,
};

enum top_prompt {
	PROMPT_NONE,
	PROMPT_FILTER,
	PROMPT_TIME,
};

struct top_state {
	struct playback *playback;
	struct top_view view;
	enum top_page page;
	enum top_prompt prompt;
	char filter[TOP_ENTRY_SIZE], time[TOP_ENTRY_SIZE];
	const char *notice; /* Until the next key. */
	bool done;

	struct top_row *rows; /* Filtered and sorted. */
	size_t row_count, cursor;
	uint32_t opened_id; /* The tenant whose page is open, which the cursor follows; or 0. */

	struct episode_search episodes; /* Up to date while their page is open. */
	size_t episode_cursor;

	/* The drawing keeps these true to the screen. */
	size_t list_scroll, page_scroll, body_height;
};

/* Settles the playback, and lists its tenants anew. Call it before drawing. */
int top_state_update(struct top_state *state, struct error *error);
void top_state_release(struct top_state *state);

/* NULL if that tenant is not there at this time. */
const struct tenant_state *top_state_opened(const struct top_state *state);

/* A character, or one of curses' KEY_ codes, negated. */
int top_state_press(struct top_state *state, int key, struct error *error);

struct top_key_help {
	const char *keys, *action;
};

/* Ends with { 0 }. */
extern const struct top_key_help top_key_help[];
