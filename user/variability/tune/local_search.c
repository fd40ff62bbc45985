#include "user/variability/tune/local_search.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "user/base/compare.h"
#include "user/base/memory.h"

#define BATCH_MIN 256
#define PEAKS_MIN 8 /* Even if fewer are wanted: the second best may be the way to the top. */

struct climber {
	const struct climb *climb;
	const struct feature_model *model;
	struct peaks *peaks;
	size_t width, room, scored;
	bool *batch; /* Room for BATCH_MIN configurations, or for one a feature. */
	double *scores;
};

/* A feature that is worth turning the other way. */
struct step {
	size_t feature;
	double score;
};

static bool *slot(const struct climber *climber, size_t index)
{
	return &climber->batch[index * climber->width];
}

static void offer(const struct climber *climber, const bool *selected, double score)
{
	struct peaks *const peaks = climber->peaks;
	size_t place = peaks->count;

	while (place && peaks->each[place - 1].score < score)
		place--;
	if (isnan(score) || place == climber->room)
		return;
	for (size_t i = place; i && peaks->each[i - 1].score == score; i--)
		if (!configurations_differ(climber->model, peaks->each[i - 1].selected, selected))
			return;
	if (peaks->count == climber->room)
		free(peaks->each[--peaks->count].selected);
	memmove(&peaks->each[place + 1], &peaks->each[place],
		(peaks->count++ - place) * sizeof(*peaks->each));
	peaks->each[place] =
		(struct peak){ xmemdup(selected, climber->width, sizeof(bool)), score, false };
}

static int score_batch(struct climber *climber, size_t count, struct error *error)
{
	const struct climb *const climb = climber->climb;
	const int err = climb->score(climb->context, climber->batch, count, climber->scores, error);

	for (size_t i = 0; !err && i < count; i++)
		offer(climber, slot(climber, i), climber->scores[i]);
	climber->scored += count;
	return err;
}

static int survey(struct climber *climber, struct error *error)
{
	const struct space *const space = climber->climb->space;
	const bool whole = climber->peaks->proven;
	const size_t total = whole ? (size_t)space_count(space) : climber->climb->sample;
	struct ct_random random = { climber->climb->seed };
	int err = 0;

	for (size_t i = 0; !err && i < total; i++) {
		if (whole)
			space_at(space, i, slot(climber, i % BATCH_MIN));
		else
			space_draw(space, &random, slot(climber, i % BATCH_MIN));
		if ((i + 1) % BATCH_MIN == 0 || i + 1 == total)
			err = score_batch(climber, i % BATCH_MIN + 1, error);
	}
	return err;
}

static void turn(const struct climber *climber, const bool *from, size_t feature, bool on, bool *to)
{
	memcpy(to, from, climber->width);
	to[feature] = on;
	space_repair(climber->climb->space, feature, to);
}

static int best_step_first(const void *left, const void *right)
{
	const struct step *const a = left, *const b = right;

	if (a->score != b->score)
		return a->score < b->score ? 1 : -1;
	return COMPARE(a->feature, b->feature);
}

/* Turns each feature alone. Then it turns those that helped one on top of the other, the best
 * first, which crosses a thousand features in a few calls. */
static int explore(struct climber *climber, const bool *selected, double score, struct error *error)
{
	/* A copy, since a peak may be pushed out meanwhile. */
	bool *const from = xmemdup(selected, climber->width, sizeof(bool));
	struct step *const steps = xcalloc(climber->width, sizeof(*steps));
	size_t count = 0, helpful = 0;
	int err;

	for (size_t i = 0; i < climber->width; i++) {
		if (!space_varies(climber->climb->space, i))
			continue;
		turn(climber, from, i, !from[i], slot(climber, count));
		steps[count++].feature = i;
	}
	err = score_batch(climber, count, error);
	for (size_t i = 0; !err && i < count; i++)
		if (climber->scores[i] > score)
			steps[helpful++] = (struct step){ steps[i].feature, climber->scores[i] };
	qsort(steps, helpful, sizeof(*steps), best_step_first);
	for (size_t i = 0; i < helpful; i++)
		turn(climber, i ? slot(climber, i - 1) : from, steps[i].feature,
		     !from[steps[i].feature], slot(climber, i));
	if (helpful > 1)
		err = score_batch(climber, helpful, error);
	free(steps);
	free(from);
	return err;
}

static struct peak *highest_unexplored(const struct peaks *peaks)
{
	for (size_t i = 0; i < peaks->count; i++)
		if (!peaks->each[i].explored)
			return &peaks->each[i];
	return NULL;
}

static int ascend(struct climber *climber, struct error *error)
{
	const struct climb *const climb = climber->climb;
	const size_t limit = climber->scored + climb->neighbours;
	int err = climb->start ? explore(climber, climb->start, INFINITY, error) : 0;

	while (!err && climber->scored < limit) {
		struct peak *const peak = highest_unexplored(climber->peaks);

		if (!peak)
			break;
		peak->explored = true;
		err = explore(climber, peak->selected, peak->score, error);
	}
	return err;
}

int climb(const struct climb *climb, struct peaks *out, struct error *error)
{
	const struct feature_model *const model = space_model(climb->space);
	const size_t width = model->feature_count, slots = width > BATCH_MIN ? width : BATCH_MIN;
	struct climber climber = {
		.climb = climb,
		.model = model,
		.peaks = out,
		.width = width,
		.room = climb->wanted > PEAKS_MIN ? climb->wanted : PEAKS_MIN,
		.batch = xcalloc(slots, width),
		.scores = xcalloc(slots, sizeof(double)),
	};
	int err;

	*out = (struct peaks){ .each = xcalloc(climber.room, sizeof(*out->each)),
			       .proven = space_count(climb->space) <= climb->whole };
	err = survey(&climber, error);
	if (!err && !out->proven)
		err = ascend(&climber, error);
	while (out->count > climb->wanted)
		free(out->each[--out->count].selected);
	free(climber.batch);
	free(climber.scores);
	return err;
}

void peaks_release(struct peaks *peaks)
{
	for (size_t i = 0; i < peaks->count; i++)
		free(peaks->each[i].selected);
	free(peaks->each);
}
