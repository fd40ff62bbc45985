/* top's pages of text, as lines for a screen of some width. */
#pragma once

#include "user/views/top/state.h"
#include "user/views/top/terminal.h"

struct top_sheet_line {
	enum style style;
	char *text;
	char *graph; /* It follows the text; or NULL. */
};

struct top_sheet {
	struct top_sheet_line *lines;
	size_t count, width;
	bool roomy; /* Blank lines part its sections. */
};

/* The opened tenant: its verdict, history, vCPUs and neighbours. */
struct top_sheet top_sheet_of_tenant(const struct top_state *state, size_t width, size_t height);
struct top_sheet top_sheet_of_help(const struct top_state *state, size_t width);
void top_sheet_release(struct top_sheet *sheet);
