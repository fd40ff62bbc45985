#include "user/views/top/playback.h"

#include <stdlib.h>

#include "user/base/clock.h"
#include "user/base/interrupt.h"
#include "user/base/memory.h"

#define RECENT_BYTES (32 << 20)
#define SPEED_MAX 64

/* A replay that would change the screen more often than this skips frames. */
#define FRAME_MIN_NS (50 * NS_PER_MS)
#define FRAME_MAX_NS (3600 * NS_PER_S)

/* After a jump, an observer learns from as many earlier intervals as hold about this many samples,
 * within limits. The more it sees, the longer a spell of contention it can tell from the usual. */
#define RUN_UP_SAMPLES 100000
#define RUN_UP_MAX 3600

static int64_t clamp(int64_t value, int64_t low, int64_t high)
{
	return value > high ? high : value < low ? low : value;
}

static void begin(struct playback *playback, const struct trace_header *header,
		  const struct baselines *baselines)
{
	*playback = (struct playback){ .header = header,
				       .baselines = baselines,
				       .last = -1,
				       .position = -1,
				       .playing = true,
				       .speed = 1,
				       .shown.start_ns = UNKNOWN };
}

int playback_replay(struct playback *playback, struct trace_reader *trace, struct span span,
		    const struct baselines *baselines, struct error *error)
{
	size_t count;
	int err;

	begin(playback, trace_header(trace), baselines);
	playback->trace = trace;
	err = trace_marks(trace, trace_span(trace), &playback->marks, &count, error);
	for (int64_t i = 0; i < (int64_t)count; i++) {
		if (playback->marks[i].start_ns < span.from_ns ||
		    playback->marks[i].start_ns >= span.to_ns)
			continue;
		if (playback->last < 0)
			playback->first = playback->position = i;
		playback->last = i;
	}
	return err;
}

void playback_live(struct playback *playback, struct monitor *monitor, int64_t interval_ns,
		   int64_t duration_ns, const struct baselines *baselines)
{
	begin(playback, monitor_header(monitor), baselines);
	playback->present.observer = observer_new(playback->header, baselines);
	playback->sampler = sampler_start(monitor, interval_ns, duration_ns);
	playback->recent = recent_new(RECENT_BYTES);
}

void playback_release(struct playback *playback)
{
	observer_free(playback->past.observer);
	observer_free(playback->present.observer);
	recent_free(playback->recent);
	free(playback->marks);
	free((char *)playback->shown.phase);
}

static int wait_live(struct playback *playback, int fd, struct error *error)
{
	struct interval *interval;
	const int result = sampler_poll(&playback->sampler, fd, &interval, error);

	if (result != 1)
		return result;
	recent_add(playback->recent, interval);
	playback->last++;
	playback->first = playback->last + 1 - (int64_t)recent_count(playback->recent);
	playback->position = playback->playing
				     ? playback->last
				     : clamp(playback->position, playback->first, playback->last);
	return 0;
}

static int wait_replay(struct playback *playback, int fd, struct error *error)
{
	const int64_t lasts_ns =
		clamp(playback->shown.duration_ns / playback->speed, NS_PER_US, FRAME_MAX_NS);
	const int64_t intervals = (FRAME_MIN_NS + lasts_ns - 1) / lasts_ns;
	struct pollfd input = { .fd = fd, .events = POLLIN };
	int ready;

	if (!playback->due_ns)
		playback->due_ns = monotonic_ns() + intervals * lasts_ns;
	ready = interruptible_poll(&input, 1, playback->playing ? playback->due_ns : INT64_MAX,
				   error);
	if (ready)
		return ready < 0 ? ready : 0;
	playback->due_ns = 0;
	playback_go(playback, playback->position + intervals);
	playback->playing = playback->position < playback->last;
	return 0;
}

int playback_wait(struct playback *playback, int fd, struct error *error)
{
	return playback->trace ? wait_replay(playback, fd, error) : wait_live(playback, fd, error);
}

int64_t playback_time(const struct playback *playback, int64_t position)
{
	if (playback->last < 0)
		return 0;
	return playback->trace ? playback->marks[position].start_ns
			       : recent_at(playback->recent, position - playback->first)->start_ns;
}

int64_t playback_find(const struct playback *playback, int64_t time_ns)
{
	int64_t position = playback->last;

	while (position > playback->first && playback_time(playback, position) > time_ns)
		position--;
	return position;
}

void playback_go(struct playback *playback, int64_t position)
{
	playback->playing = false;
	playback->position =
		playback->last < 0 ? -1 : clamp(position, playback->first, playback->last);
}

void playback_play(struct playback *playback, bool playing)
{
	playback->playing = playing;
	if (playback->trace)
		playback->due_ns = 0;
	if (playing && !playback->trace)
		playback->position = playback->last;
	else if (playing && playback->position == playback->last)
		playback->position = playback->first;
}

void playback_change_speed(struct playback *playback, bool faster)
{
	if (!playback->trace)
		return;
	playback->speed = clamp(faster ? playback->speed * 2 : playback->speed / 2, 1, SPEED_MAX);
	playback->due_ns = 0;
}

static int fetch(const struct playback *playback, int64_t position, const struct interval **out,
		 struct error *error)
{
	if (playback->trace)
		return trace_at(playback->trace, playback->marks[position], out, error);
	*out = recent_at(playback->recent, position - playback->first);
	return 0;
}

/* Describes the interval that a follower has come to. */
static void remember(struct playback *playback, const struct interval *interval)
{
	free((char *)playback->shown.phase);
	playback->shown = *interval;
	playback->shown.phase = xstrdup(interval->phase);
	playback->shown.samples = NULL;
}

static int advance(const struct playback *playback, struct follower *follower, int64_t position,
		   struct error *error)
{
	for (; follower->next <= position; follower->next++) {
		const struct interval *interval;
		const int err = fetch(playback, follower->next, &interval, error);

		if (err)
			return err;
		observer_add(follower->observer, interval);
	}
	return 0;
}

/* An observer only goes forward, so a step back starts a new one. So does a long jump. */
static int look_back(struct playback *playback, struct error *error)
{
	struct follower *const past = &playback->past;
	const int64_t run_up = clamp(RUN_UP_SAMPLES / ((int64_t)playback->shown.sample_count + 1),
				     HISTORY_WINDOW, RUN_UP_MAX);
	const int64_t from = clamp(playback->position + 1 - run_up,
				   playback->trace ? 0 : playback->first, playback->position);

	if (!past->observer || past->next < from || past->next > playback->position + 1) {
		observer_free(past->observer);
		*past = (struct follower){ observer_new(playback->header, playback->baselines),
					   from };
	}
	playback->observer = past->observer;
	return advance(playback, past, playback->position, error);
}

int playback_settle(struct playback *playback, struct error *error)
{
	const struct interval *interval;
	int err = 0;

	if (playback->sampler.monitor) {
		playback->observer = playback->present.observer;
		err = advance(playback, &playback->present, playback->last, error);
	}
	if (!err && playback->last >= 0)
		err = fetch(playback, playback->position, &interval, error);
	if (err || playback->last < 0)
		return err;
	remember(playback, interval);
	return playback->sampler.monitor && playback->position == playback->last
		       ? 0
		       : look_back(playback, error);
}
