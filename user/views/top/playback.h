/* A place in time, in a trace or in the live monitor's recent past, and an observer that has seen
 * what led up to it. Moving is cheap; feed_settle() then does the reading, once for many moves. */
#pragma once

#include "user/analysis/blame/observer.h"
#include "user/base/error.h"
#include "user/monitor/monitor.h"
#include "user/views/top/recent.h"

/* An observer, and the position of the interval that it takes next. */
struct follower {
	struct observer *observer;
	int64_t next;
};

/* Read its members freely, and change them only through the calls below. A position counts
 * intervals from 0, for a host's clock may be set back. */
struct feed {
	const struct trace_header *header;
	const struct baselines *baselines;
	int64_t first, last; /* The positions that can be shown; last is -1 while there is none. */
	int64_t position;
	bool playing;
	bool ended;     /* The monitor has run for as long as it should. */
	unsigned speed; /* Of a replay, in multiples of real time. */
	int64_t due_ns; /* Monotonic: when the next interval is. */

	/* As of feed_settle(). */
	const struct observer *observer;
	struct interval shown; /* Without its samples; its start is UNKNOWN while there is none. */

	/* Looking back must not cost the present what it has learned, so live there are two. */
	struct follower roving, present;

	struct trace_reader *trace; /* Either these two, or all below. */
	struct trace_mark *marks;

	struct monitor *monitor;
	struct recent *recent;
	int64_t began_ns, interval_ns, duration_ns;
};

/* Both start playing, and borrow their arguments. Release the feed even after an error. */
int feed_replay(struct feed *feed, struct trace_reader *trace, struct span span,
		const struct baselines *baselines, struct error *error);
void feed_live(struct feed *feed, struct monitor *monitor, int64_t interval_ns, int64_t duration_ns,
	       const struct baselines *baselines);
void feed_release(struct feed *feed);

/* Sleeps until an interval is due, and takes it in, or until fd is readable; fd may be -1. Returns
 * 0, an error, or silently -EINTR after an interrupt. */
int feed_wait(struct feed *feed, int fd, struct error *error);

/* When the interval at a position from first to last starts; 0 while there is none. */
int64_t feed_time(const struct feed *feed, int64_t position);

/* The last position that starts no later than this, or else the first. */
int64_t feed_find(const struct feed *feed, int64_t time_ns);

/* Pauses, and stops at either end. */
void feed_go(struct feed *feed, int64_t position);

/* Live, playing means showing the present. A replay that has reached its end starts again. */
void feed_play(struct feed *feed, bool playing);

/* Doubles or halves the speed of a replay, within limits. */
void feed_change_speed(struct feed *feed, bool faster);

/* Brings an observer to the position. Whatever the one before gave is void. */
int feed_settle(struct feed *feed, struct error *error);
