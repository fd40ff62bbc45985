/* Cuts the bad intervals of one victim and harm into episodes, in bounded memory. */
#pragma once

#include "user/analysis/blame/episode.h"

/* Starts zeroed. */
struct episodes {
	struct episode open;
	struct episode turning; /* Its latest intervals, while these have another cause. */
	struct episode *ended;  /* Of those that mattered, oldest first. */
	size_t ended_count;
	size_t omitted;       /* The small and old ones that made room. */
	struct episode total; /* Of all that ended and mattered, with those omitted. */
};

/* Adds one bad interval, which stays the caller's. It keeps at most so many ended episodes. */
void episodes_add(struct episodes *episodes, const struct episode *interval, size_t kept);

/* Whether the open one would go on with an interval at this moment. */
bool episodes_go_on(const struct episodes *episodes, struct moment moment);

/* Ends the open one, and says whether it mattered; it is then the last of those ended. */
bool episodes_end(struct episodes *episodes);

struct episodes episodes_copy(const struct episodes *episodes);
void episodes_release(struct episodes *episodes);
