/* A place in time, in a trace or in the live monitor's recent past, and an observer that has seen
 * what led up to it. Moving is cheap; playback_settle() then does the reading, once for many moves.
 */
#pragma once

#include "user/analysis/blame/observer.h"
#include "user/base/error.h"
#include "user/monitor/sampler.h"
#include "user/views/top/recent.h"

/* An observer, and the position of the interval that it takes next. */
struct follower {
	struct observer *observer;
	int64_t next;
};

/* Read its members freely, and change them only through the calls below. A position counts
 * intervals from 0, for a host's clock may be set back. */
struct playback {
	const struct trace_header *header;
	const struct baselines *baselines;
	int64_t first, last; /* The positions that can be shown; last is -1 while there is none. */
	int64_t position;
	bool playing;
	unsigned speed; /* Of a replay, in multiples of real time. */
	int64_t due_ns; /* Monotonic: when a replay moves on. */

	/* As of playback_settle(). */
	const struct observer *observer;
	struct interval shown; /* Without its samples; its start is UNKNOWN while there is none. */

	/* Looking back must not cost the present what it has learned, so live there are two. */
	struct follower past, present;

	struct trace_reader *trace; /* Either these two, or all below. */
	struct trace_mark *marks;

	struct sampler sampler;
	struct recent *recent;
};

/* Both start playing, and borrow their arguments. Release the playback even after an error. */
int playback_replay(struct playback *playback, struct trace_reader *trace, struct span span,
		    const struct baselines *baselines, struct error *error);
void playback_live(struct playback *playback, struct monitor *monitor, int64_t interval_ns,
		   int64_t duration_ns, const struct baselines *baselines);
void playback_release(struct playback *playback);

/* Sleeps until an interval is due, and takes it in, or until fd is readable; fd may be -1. Returns
 * 0, an error, or -EINTR after an interrupt. */
int playback_wait(struct playback *playback, int fd, struct error *error);

/* When the interval at a position from first to last starts; 0 while there is none. */
int64_t playback_time(const struct playback *playback, int64_t position);

/* The last position that starts no later than this, or else the first. */
int64_t playback_find(const struct playback *playback, int64_t time_ns);

/* Pauses, and stops at either end. */
void playback_go(struct playback *playback, int64_t position);

/* Live, playing means showing the present. A replay that has reached its end starts again. */
void playback_play(struct playback *playback, bool playing);

/* Doubles or halves the speed of a replay, within limits. */
void playback_change_speed(struct playback *playback, bool faster);

/* Brings an observer to the position. Whatever the one before gave is void. */
int playback_settle(struct playback *playback, struct error *error);
