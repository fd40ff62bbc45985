#include "user/analysis/blame/blame.h"

#include <math.h>
#include <stdlib.h>

#include "user/base/compare.h"

void blame_release(struct blame *blame)
{
	tenant_release(&blame->victim);
	episode_release(&blame->sum);
	for (size_t i = 0; i < blame->episode_count; i++)
		episode_release(&blame->episodes[i]);
	free(blame->episodes);
}

void blames_free(struct blame *blames, size_t count)
{
	for (size_t i = 0; i < count; i++)
		blame_release(&blames[i]);
	free(blames);
}

const struct tenant *blame_culprit(const struct blame *blame)
{
	return blame->verdict == VERDICT_NEIGHBOUR ? &blame->sum.suspects->tenant : NULL;
}

static int certainty(enum verdict verdict)
{
	return verdict == VERDICT_UNHARMED ? 0 : verdict == VERDICT_UNCLEAR ? 1 : 2;
}

void blame_weigh(struct blame *blame, const struct episode *sum)
{
	const enum verdict verdict = episode_verdict(sum);

	if (sum->harm == HARM_DEGRADATION)
		blame->degradation = episode_size(sum);
	if ((COMPARE(certainty(verdict), certainty(blame->verdict))
		     ?: COMPARE(sum->lost_seconds, blame->sum.lost_seconds)) <= 0)
		return;
	blame->verdict = verdict;
	episode_release(&blame->sum);
	episode_add(&blame->sum, sum);
}

/* The seconds for which it might as well have been stopped. Two that fight for a CPU lose as much,
 * and then the one whose culprit came later is first, since that one brought the trouble. */
static double weight(const struct blame *blame)
{
	const struct episode *const sum = &blame->sum;
	double stopped;

	if (blame->verdict == VERDICT_UNHARMED)
		return 0;
	stopped = sum->seconds * sum->lost_seconds / (sum->lost_seconds + sum->undisturbed_seconds);
	return sum->intervals < 0.9 * (double)blame->intervals ? stopped : 0.6 * stopped;
}

int blame_compare(const void *left, const void *right)
{
	const struct blame *const a = left, *const b = right;

	return COMPARE(certainty(b->verdict), certainty(a->verdict))
		       ?: COMPARE(weight(b), weight(a)) ?: COMPARE(a->victim.id, b->victim.id);
}

void blames_sort(struct blame *blames, size_t count)
{
	if (count)
		qsort(blames, count, sizeof(*blames), blame_compare);
}
