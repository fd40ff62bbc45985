#include "user/protect/watch.h"

#include <math.h>

#include "user/analysis/blame/judge.h"

#define RECENT_WEIGHT 0.1 /* Of the latest interval, in a level and in the suspects' signals. */

static void add_suspect(struct watched_harm *watched, struct recent_suspect suspect)
{
	struct recent_suspect *const suspects = watched->suspects;
	size_t at = 0;

	while (at < SUSPECTS_MAX - 1 && suspects[at].id != suspect.id)
		at++;
	if (suspects[at].id == suspect.id)
		suspect.signal += suspects[at].signal;
	else if (suspects[at].signal >= suspect.signal)
		return;
	for (; at && suspects[at - 1].signal < suspect.signal; at--)
		suspects[at] = suspects[at - 1];
	suspects[at] = suspect;
}

static void add_symptom(struct watched_harm *watched)
{
	const struct loss *const loss = &watched->now.loss;

	watched->ticks += watched->ticks < 1 / RECENT_WEIGHT;
	watched->level += 1.0 / watched->ticks * (fmax(watched->now.level, 0) - watched->level);
	watched->signal = (1 - RECENT_WEIGHT) * watched->signal + loss->signal;
	for (size_t i = 0; i < SUSPECTS_MAX; i++)
		watched->suspects[i].signal *= 1 - RECENT_WEIGHT;
	for (size_t i = 0; i < loss->part_count; i++)
		add_suspect(watched, (struct recent_suspect){ loss->parts[i].neighbour->tenant.id,
							      loss->parts[i].signal });
	watched->over_for = watched->level > watched->target ? watched->over_for + 1 : 0;
	watched->told_unmet &= watched->level > watched->target / 4;
}

void watch_add(struct protected_tenant *tenant, const struct history *history,
	       const struct timeline *timeline)
{
	const struct victim victim = { history,
				       timeline,
				       history->ticks - 1,
				       timeline_at(timeline, history->ticks - 1),
				       judge_degradation(timeline),
				       &tenant->quiet_request_seconds };

	for (size_t i = 0; i < RELIEVABLE_HARMS; i++) {
		tenant->harms[i].now = (struct symptom){ .level = NAN, .log_cost = NAN };
		if (timeline->sample)
			relievable_harms[i].read(&victim, &tenant->harms[i].now);
		add_symptom(&tenant->harms[i]);
	}
}

void watch_anew(struct watched_harm *watched)
{
	*watched = (struct watched_harm){ .target = watched->target, .now = watched->now };
}
