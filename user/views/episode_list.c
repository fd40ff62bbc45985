#include "user/views/episode_list.h"

#include <stdlib.h>

#include "user/base/clock.h"
#include "user/base/compare.h"
#include "user/base/memory.h"
#include "user/trace/trace.h"

void episode_list_add(struct episode_list *list, const struct blame *blame)
{
	for (size_t i = 0; i < blame->episode_count; i++)
		*APPEND(list->items, list->count) =
			(struct listed_episode){ &blame->victim, &blame->episodes[i] };
	list->omitted += blame->episodes_omitted;
}

static int by_start(const void *left, const void *right)
{
	const struct listed_episode *const a = left, *const b = right;

	return COMPARE(a->episode->from_ns, b->episode->from_ns)
		       ?: COMPARE(a->victim->id, b->victim->id)
		       ?: COMPARE(a->episode->harm, b->episode->harm);
}

static int by_loss(const void *left, const void *right)
{
	const struct listed_episode *const a = left, *const b = right;

	return COMPARE(b->episode->lost_seconds, a->episode->lost_seconds) ?: by_start(a, b);
}

void episode_list_finish(struct episode_list *list, size_t most)
{
	if (list->count > most) {
		qsort(list->items, list->count, sizeof(*list->items), by_loss);
		list->omitted += list->count - most;
		list->count = most;
	}
	if (list->count)
		qsort(list->items, list->count, sizeof(*list->items), by_start);
}

struct episode_list episode_list_of(const struct blame *blames, size_t count, size_t most)
{
	struct episode_list list = { 0 };

	for (size_t i = 0; i < count; i++)
		episode_list_add(&list, &blames[i]);
	episode_list_finish(&list, most);
	return list;
}

static void spell_time(char *text, size_t size, int64_t time_ns, bool upwards)
{
	const time_t seconds = time_ns / NS_PER_S + (upwards && time_ns % NS_PER_S);
	struct tm local;

	if (seconds < SECONDS_DATED)
		snprintf(text, size, "%.3f", seconds_of(time_ns));
	else
		strftime(text, size, "%FT%T", localtime_r(&seconds, &local));
}

struct episode_texts episode_texts(const struct episode *episode)
{
	struct episode_texts texts;

	spell_time(texts.from, sizeof(texts.from), episode->from_ns, false);
	spell_time(texts.to, sizeof(texts.to), episode->to_ns, true);
	snprintf(texts.size, sizeof(texts.size), "%.0f%%", 100 * episode_size(episode).value);
	return texts;
}
