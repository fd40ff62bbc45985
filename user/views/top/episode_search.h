/* The episodes of a playback. Live they are those that the observer keeps. In a trace they are
 * found a little at a time, between keys. */
#pragma once

#include "user/analysis/blame/judge.h"
#include "user/views/episode_list.h"
#include "user/views/top/playback.h"

/* Starts zeroed. */
struct episode_search {
	struct episode_list list;
	bool unfinished;
	int64_t searched; /* Intervals, from the playback's first. */

	struct judge *judge; /* While it is unfinished. */
	struct blame *blames;
	size_t blame_count;
};

/* Takes one more step, or renews the list. Live, that lasts until the playback next settles. */
int episode_search_update(struct episode_search *search, const struct playback *playback,
			  const char *glob, struct error *error);
void episode_search_release(struct episode_search *search);
