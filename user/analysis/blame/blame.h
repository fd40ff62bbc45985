/* The verdict on one tenant. Networks are not attributed. */
#pragma once

#include "user/analysis/blame/episode.h"

/* It owns what it points to. */
struct blame {
	struct tenant victim;
	enum verdict verdict;
	/* What the verdict is about: the sum of the episodes of the greatest harm with a known
	 * cause, or else of the greatest. Empty for a tenant that is unharmed. */
	struct episode sum;
	/* While there was any, even if another harm is greater or it is too small to be one. */
	struct measurement degradation;
	enum baseline_kind baseline;
	size_t intervals;         /* In which it was seen. */
	struct episode *episodes; /* Of every harm, by their start. */
	size_t episode_count, episodes_omitted;
};

void blame_release(struct blame *blame);
void blames_free(struct blame *blames, size_t count);

/* The first culprit, or NULL. */
const struct tenant *blame_culprit(const struct blame *blame);

/* Considers the sum of one more harm's episodes. */
void blame_weigh(struct blame *blame, const struct episode *sum);

/* The most harmed first. */
int blame_compare(const void *left, const void *right);
void blames_sort(struct blame *blames, size_t count);
