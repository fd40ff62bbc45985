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

static void begin(struct feed *feed, const struct trace_header *header,
		  const struct baselines *baselines)
{
	*feed = (struct feed){ .header = header,
			       .baselines = baselines,
			       .last = -1,
			       .position = -1,
			       .playing = true,
			       .speed = 1,
			       .shown.start_ns = UNKNOWN };
}

int feed_replay(struct feed *feed, struct trace_reader *trace, struct span span,
		const struct baselines *baselines, struct error *error)
{
	size_t count;
	int err;

	begin(feed, trace_header(trace), baselines);
	feed->trace = trace;
	err = trace_marks(trace, trace_span(trace), &feed->marks, &count, error);
	for (int64_t i = 0; i < (int64_t)count; i++) {
		if (feed->marks[i].start_ns < span.from_ns || feed->marks[i].start_ns >= span.to_ns)
			continue;
		if (feed->last < 0)
			feed->first = feed->position = i;
		feed->last = i;
	}
	return err;
}

/* On a grid, so that lateness neither adds up nor causes a burst of intervals. */
static void schedule_reading(struct feed *feed)
{
	const int64_t elapsed_ns = monotonic_ns() - feed->began_ns;
	const int64_t next_ns = (elapsed_ns / feed->interval_ns + 1) * feed->interval_ns;

	feed->due_ns = feed->began_ns + clamp(next_ns, 0, feed->duration_ns);
}

void feed_live(struct feed *feed, struct monitor *monitor, int64_t interval_ns, int64_t duration_ns,
	       const struct baselines *baselines)
{
	begin(feed, monitor_header(monitor), baselines);
	feed->present.observer = observer_new(feed->header, baselines);
	feed->monitor = monitor;
	feed->recent = recent_new(RECENT_BYTES);
	feed->began_ns = monotonic_ns();
	feed->interval_ns = interval_ns;
	feed->duration_ns = duration_ns;
	schedule_reading(feed);
}

void feed_release(struct feed *feed)
{
	observer_free(feed->roving.observer);
	observer_free(feed->present.observer);
	recent_free(feed->recent);
	free(feed->marks);
	free((char *)feed->shown.phase);
}

static int wait_live(struct feed *feed, int fd, struct error *error)
{
	struct interval *interval;
	int err = monitor_wait_for(feed->monitor, fd, feed->due_ns, error);

	if (err || monotonic_ns() < feed->due_ns)
		return err;
	err = monitor_read(feed->monitor, &interval, error);
	if (err)
		return err;
	recent_add(feed->recent, interval);
	feed->last++;
	feed->first = feed->last + 1 - (int64_t)recent_count(feed->recent);
	feed->position =
		feed->playing ? feed->last : clamp(feed->position, feed->first, feed->last);
	feed->ended = feed->due_ns - feed->began_ns == feed->duration_ns;
	schedule_reading(feed);
	return 0;
}

static int wait_replay(struct feed *feed, int fd, struct error *error)
{
	const int64_t lasts_ns =
		clamp(feed->shown.duration_ns / feed->speed, NS_PER_US, FRAME_MAX_NS);
	const int64_t intervals = (FRAME_MIN_NS + lasts_ns - 1) / lasts_ns;
	struct pollfd input = { .fd = fd, .events = POLLIN };
	int ready;

	if (!feed->due_ns)
		feed->due_ns = monotonic_ns() + intervals * lasts_ns;
	ready = interruptible_poll(&input, 1, feed->playing ? feed->due_ns : INT64_MAX, error);
	if (ready)
		return ready < 0 ? ready : 0;
	feed->due_ns = 0;
	feed_go(feed, feed->position + intervals);
	feed->playing = feed->position < feed->last;
	return 0;
}

int feed_wait(struct feed *feed, int fd, struct error *error)
{
	return feed->trace ? wait_replay(feed, fd, error) : wait_live(feed, fd, error);
}

int64_t feed_time(const struct feed *feed, int64_t position)
{
	if (feed->last < 0)
		return 0;
	return feed->trace ? feed->marks[position].start_ns
			   : recent_at(feed->recent, position - feed->first)->start_ns;
}

int64_t feed_find(const struct feed *feed, int64_t time_ns)
{
	int64_t position = feed->last;

	while (position > feed->first && feed_time(feed, position) > time_ns)
		position--;
	return position;
}

void feed_go(struct feed *feed, int64_t position)
{
	feed->playing = false;
	feed->position = feed->last < 0 ? -1 : clamp(position, feed->first, feed->last);
}

void feed_play(struct feed *feed, bool playing)
{
	feed->playing = playing;
	if (feed->trace)
		feed->due_ns = 0;
	if (playing && !feed->trace)
		feed->position = feed->last;
	else if (playing && feed->position == feed->last)
		feed->position = feed->first;
}

void feed_change_speed(struct feed *feed, bool faster)
{
	if (!feed->trace)
		return;
	feed->speed = clamp(faster ? feed->speed * 2 : feed->speed / 2, 1, SPEED_MAX);
	feed->due_ns = 0;
}

static int fetch(const struct feed *feed, int64_t position, const struct interval **out,
		 struct error *error)
{
	if (feed->trace)
		return trace_at(feed->trace, feed->marks[position], out, error);
	*out = recent_at(feed->recent, position - feed->first);
	return 0;
}

/* Describes the interval that a follower has come to. */
static void remember(struct feed *feed, const struct interval *interval)
{
	free((char *)feed->shown.phase);
	feed->shown = *interval;
	feed->shown.phase = xstrdup(interval->phase);
	feed->shown.samples = NULL;
}

static int advance(const struct feed *feed, struct follower *follower, int64_t position,
		   struct error *error)
{
	for (; follower->next <= position; follower->next++) {
		const struct interval *interval;
		const int err = fetch(feed, follower->next, &interval, error);

		if (err)
			return err;
		observer_add(follower->observer, interval);
	}
	return 0;
}

/* An observer only goes forward, so a step back starts a new one. So does a long jump. */
static int rove(struct feed *feed, struct error *error)
{
	struct follower *const roving = &feed->roving;
	const int64_t run_up = clamp(RUN_UP_SAMPLES / ((int64_t)feed->shown.sample_count + 1),
				     OBSERVER_WINDOW, RUN_UP_MAX);
	const int64_t from =
		clamp(feed->position + 1 - run_up, feed->trace ? 0 : feed->first, feed->position);

	if (!roving->observer || roving->next < from || roving->next > feed->position + 1) {
		observer_free(roving->observer);
		*roving = (struct follower){ observer_new(feed->header, feed->baselines), from };
	}
	feed->observer = roving->observer;
	return advance(feed, roving, feed->position, error);
}

int feed_settle(struct feed *feed, struct error *error)
{
	const struct interval *interval;
	int err = 0;

	if (feed->monitor) {
		feed->observer = feed->present.observer;
		err = advance(feed, &feed->present, feed->last, error);
	}
	if (!err && feed->last >= 0)
		err = fetch(feed, feed->position, &interval, error);
	if (err || feed->last < 0)
		return err;
	remember(feed, interval);
	return feed->monitor && feed->position == feed->last ? 0 : rove(feed, error);
}
