#include "user/views/top/episode_search.h"

#include <stdlib.h>

#include "user/base/clock.h"

#define STEP_NS (100 * NS_PER_MS) /* A key waits no longer. */

static void list_observed(struct episode_list *list, const struct observer *observer,
			  const char *glob)
{
	size_t count;
	const struct tenant_state *const states = observer_states(observer, &count);

	list->count = list->omitted = 0;
	for (size_t i = 0; i < count; i++)
		if (tenant_matches(states[i].tenant, glob))
			episode_list_add(list, observer_blame(observer, &states[i]));
	episode_list_finish(list, SIZE_MAX);
}

static int search_trace(struct episode_search *search, const struct playback *playback,
			const char *glob, struct error *error)
{
	const int64_t deadline_ns = monotonic_ns() + STEP_NS;

	if (!search->judge)
		search->judge = judge_new(playback->header, playback->baselines, JUDGE_ALL);
	do {
		const struct interval *interval;
		const int err = trace_at(playback->trace,
					 playback->marks[playback->first + search->searched],
					 &interval, error);

		if (err)
			return err;
		judge_add(search->judge, interval);
		search->unfinished = playback->first + search->searched++ < playback->last;
	} while (search->unfinished && monotonic_ns() < deadline_ns);
	if (!search->unfinished) {
		search->blames = judge_all(search->judge, glob, &search->blame_count);
		search->list = episode_list_of(search->blames, search->blame_count, SIZE_MAX);
		judge_free(search->judge);
		search->judge = NULL;
	}
	return 0;
}

int episode_search_update(struct episode_search *search, const struct playback *playback,
			  const char *glob, struct error *error)
{
	if (!playback->trace)
		list_observed(&search->list, playback->present.observer, glob);
	else if (playback->first + search->searched <= playback->last)
		return search_trace(search, playback, glob, error);
	return 0;
}

void episode_search_release(struct episode_search *search)
{
	judge_free(search->judge);
	blames_free(search->blames, search->blame_count);
	free(search->list.items);
}
