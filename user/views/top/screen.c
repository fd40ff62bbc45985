#include "user/base/error.h"
#include "user/views/top/draw.h"
#include "user/views/top/terminal.h"

static int take_keys(struct top_state *state, struct error *error)
{
	int key, result;

	while ((result = terminal_key(&key)) == 1) {
		result = top_state_press(state, key, error);
		if (result || state->done)
			break;
	}
	return result;
}

int top_screen(struct playback *playback, const struct top_view *view, struct error *error)
{
	struct top_state state = { .playback = playback, .view = *view };
	int err = terminal_open(error);

	while (!err && !state.done && !playback->sampler.ended) {
		err = top_state_update(&state, error);
		if (err)
			break;
		top_draw(&state);
		if (state.page != PAGE_EPISODES || !state.episodes.unfinished)
			err = playback_wait(playback, terminal_fd(), error);
		if (!err)
			err = take_keys(&state, error);
	}
	terminal_close();
	top_state_release(&state);
	return err == -EINTR ? 0 : err;
}
