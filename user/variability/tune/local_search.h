/* The configurations of a space that score highest. A small space is scored whole. In a larger one,
 * a random sample is scored, and then the neighbours of the best, for as long as that helps. */
#pragma once

#include <jansson.h>

#include "models/model.h"
#include "user/variability/model/space.h"

#define BEST_WHOLE_MAX 100000 /* A space of no more is predicted whole. */

struct local_search {
	const struct space *space;
	size_t wanted;
	size_t whole;      /* The most configurations that a small space has. */
	size_t sample;     /* Of a larger one. */
	size_t neighbours; /* About the most that are scored. */
	const bool *start; /* NULL, or one more to go out from. It need not be in the space. */
	uint64_t seed;

	/* Scores count configurations that follow each other. One that gets NAN is left out. */
	int (*score)(void *context, const bool *selected, size_t count, double *scores);
	void *context;
};

struct ranked {
	bool *selected;
	double score;
	bool explored; /* Its neighbours have been scored. */
};

struct top_list {
	struct ranked *each; /* The highest first; among equals, the first found. */
	size_t count;
	bool proven; /* The whole space was scored. */
};

/* Fails only if score does. Release *out either way. */
int local_search_run(const struct local_search *request, struct top_list *out);
void top_list_release(struct top_list *ranking);

/* The valid configurations for which a fitted model predicts the least, or the most. */
struct best {
	/* The caller sets these, and lends them. */
	const struct space *space;
	struct ct_model *model;
	uint64_t count, seed;
	bool maximize;
	struct error *error;

	struct top_list ranking; /* The best first, with the predictions as scores. */
	json_t *unvaried;        /* Of the first, as unvaried_warn() gives them. */
};

int best_find(struct best *best); /* Release it even after an error. */
void best_release(struct best *best);
