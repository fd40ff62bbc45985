/* The episodes of many tenants as one table of texts: from, to, victim, harm, size and culprit. */
#pragma once

#include "user/analysis/blame/blame.h"

/* It borrows from a verdict. */
struct listed_episode {
	const struct tenant *victim;
	const struct episode *episode;
};

/* Starts zeroed. The caller frees the items. */
struct episode_list {
	struct listed_episode *items;
	size_t count;
	size_t omitted; /* Here or by the judge. */
};

void episode_list_add(struct episode_list *list, const struct blame *blame);

/* Keeps at most so many, those with the greatest losses, and orders them by their start. */
void episode_list_finish(struct episode_list *list, size_t most);

/* Both of the above, for an array. */
struct episode_list episode_list_of(const struct blame *blames, size_t count, size_t most);

/* Times are local, rounded outwards, and as --from and --to take them. */
struct episode_texts {
	char from[32], to[32], size[32];
};

struct episode_texts episode_texts(const struct episode *episode);
