/* top's pages of text, as lines for a screen of some width. */
#pragma once

#include "user/views/top/state.h"
#include "user/views/top/terminal.h"

struct top_page_line {
	enum style style;
	char *text;
	char *graph; /* It follows the text; or NULL. */
};

struct top_page_text {
	struct top_page_line *lines;
	size_t count, width;
	bool roomy; /* Blank lines part its sections. */
};

/* The opened tenant: its verdict, limits, holders, history, vCPUs, devices and neighbours. */
struct top_page_text top_page_of_tenant(const struct top_state *state, size_t width, size_t height);
struct top_page_text top_page_of_help(const struct top_state *state, size_t width);
void top_page_release(struct top_page_text *page);
