#include "user/analysis/blame/blame.h"

#include <math.h>
#include <stdlib.h>

#include "user/base/memory.h"

const char *verdict_name(enum verdict verdict)
{
	static const char *const names[] = {
		[VERDICT_UNHARMED] = "unharmed",
		[VERDICT_NEIGHBOUR] = "neighbour",
		[VERDICT_OWN_LIMIT] = "own-limit",
		[VERDICT_UNCLEAR] = "unclear",
	};

	return names[verdict];
}

const char *harm_name(enum harm harm)
{
	static const char *const names[] = {
		[HARM_WAIT] = "wait",
		[HARM_COST] = "degradation",
		[HARM_LIMIT] = "throttling",
		[HARM_QUEUE] = "queueing",
	};

	return names[harm];
}

static char *harm_text(const struct blame *blame)
{
	if (blame->harm == HARM_COST)
		return xasprintf("degraded by %.0f%% against its %s baseline",
				 100 * blame->degradation, baseline_name(blame->baseline));
	if (blame->harm == HARM_LIMIT)
		return xasprintf("throttled for %.0f%% of the time", 100 * blame->throttled);
	if (isnan(blame->wait_slowdown))
		return xasprintf("waited without running");
	return xasprintf("waited %.0f%% as long as it ran", 100 * blame->wait_slowdown);
}

static char *culprit_text(const struct suspect *culprit)
{
	const char *const shared = culprit->shares_cpu ? "a CPU" : "a cache";

	if (isnan(culprit->cpus_bad))
		return xasprintf("%s was active then", culprit->tenant->name);
	if (culprit->steady || isnan(culprit->cpus_good))
		return xasprintf("%s shared %s and used %.2f CPUs then", culprit->tenant->name,
				 shared, culprit->cpus_bad);
	return xasprintf("%s shared %s and used %.2f CPUs then, %.2f %s", culprit->tenant->name,
			 shared, culprit->cpus_bad, culprit->cpus_good,
			 culprit->remembered ? "before the harm began" : "otherwise");
}

static char *cause_text(const struct blame *blame)
{
	if (blame->verdict == VERDICT_NEIGHBOUR)
		return culprit_text(&blame->suspects[0]);
	if (blame->verdict == VERDICT_OWN_LIMIT)
		return xasprintf("the cause is its own CPU limit");
	if (blame->harm == HARM_QUEUE)
		return xasprintf(
			"no clear culprit: it waits longer than its neighbours run, as when "
			"its own threads queue or not all tenants are watched");
	return xasprintf("no clear culprit");
}

char *blame_text(const struct blame *blame)
{
	char *harm, *cause, *text;

	if (blame->verdict == VERDICT_UNHARMED)
		return xasprintf("no slowdown seen in %zu interval%s", blame->intervals,
				 blame->intervals == 1 ? "" : "s");
	harm = harm_text(blame);
	cause = cause_text(blame);
	text = xasprintf("%s in %zu of %zu intervals; %s", harm, blame->bad_intervals,
			 blame->intervals, cause);
	free(cause);
	free(harm);
	return text;
}

/* Two that fight for a CPU lose about as much. The one that has also run in peace comes first,
 * since the other brought the trouble. */
static double weight(const struct blame *blame)
{
	return blame->suspect_count && blame->suspects[0].steady ? 0.6 * blame->lost : blame->lost;
}

static int compare_harm(const void *left, const void *right)
{
	const struct blame *const a = left, *const b = right;

	if (weight(a) != weight(b))
		return weight(a) < weight(b) ? 1 : -1;
	return a->victim->id < b->victim->id ? -1 : 1;
}

void blames_sort(struct blame *blames, size_t count)
{
	if (count)
		qsort(blames, count, sizeof(*blames), compare_harm);
}
