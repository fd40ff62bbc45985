/* top's two faces: a screen, and plain lines. Each runs until the playback or the user ends it. */
#pragma once

#include "user/base/error.h"
#include "user/views/top/columns.h"
#include "user/views/top/playback.h"

struct top_view {
	const char *title;  /* The trace's path, or NULL when live. */
	const char *tenant; /* For tenant_matches(). */
	struct top_order order;
	bool (*read_time)(const char *text, struct span whole, int64_t *out_ns);
};

int top_screen(struct playback *playback, const struct top_view *view, struct error *error);
int top_plain(struct playback *playback, const struct top_view *view, enum format format,
	      struct error *error);
