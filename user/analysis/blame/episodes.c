#include "user/analysis/blame/episodes.h"

#include <stdlib.h>
#include <string.h>

#include "user/base/clock.h"
#include "user/base/memory.h"

/* An episode outlasts the rests of a bursty neighbour, and ends after both of these. */
#define REST_INTERVALS 10
#define REST_NS (2500 * NS_PER_MS)

static void move(struct episode *to, struct episode *from)
{
	episode_add(to, from);
	episode_release(from);
}

static bool end_open(struct episodes *episodes)
{
	if (!episode_matters(&episodes->open)) {
		episode_release(&episodes->open);
		return false;
	}
	episode_add(&episodes->total, &episodes->open);
	move(APPEND(episodes->ended, episodes->ended_count), &episodes->open);
	return true;
}

bool episodes_end(struct episodes *episodes)
{
	move(&episodes->open, &episodes->turning);
	return end_open(episodes);
}

bool episodes_go_on(const struct episodes *episodes, struct moment moment)
{
	const struct episode *const latest =
		episodes->turning.intervals ? &episodes->turning : &episodes->open;
	const int64_t rest_ns = moment.start_ns - latest->to_ns;

	/* A clock that was set back ends it too. */
	return latest->intervals && moment.start_ns >= latest->from_ns &&
	       (rest_ns < REST_NS || rest_ns / REST_INTERVALS < moment.duration_ns);
}

static void omit_least_of_older_half(struct episodes *episodes)
{
	struct episode *least = episodes->ended;

	for (size_t i = 1; i < episodes->ended_count / 2; i++)
		if (episodes->ended[i].lost_seconds < least->lost_seconds)
			least = &episodes->ended[i];
	episode_release(least);
	episodes->ended_count--;
	episodes->omitted++;
	memmove(least, least + 1,
		(size_t)(episodes->ended + episodes->ended_count - least) * sizeof(*least));
}

/* Another cause starts an episode of its own only once that matters, so a passing one cuts none. */
void episodes_add(struct episodes *episodes, const struct episode *interval, size_t kept)
{
	if (!episodes_go_on(episodes, (struct moment){ interval->from_ns,
						       interval->to_ns - interval->from_ns }))
		episodes_end(episodes);
	if (episode_matters(&episodes->open) &&
	    episode_has_other_cause(&episodes->open, interval)) {
		episode_add(&episodes->turning, interval);
		if (episode_matters(&episodes->turning)) {
			end_open(episodes);
			move(&episodes->open, &episodes->turning);
		}
	} else {
		move(&episodes->open, &episodes->turning);
		episode_add(&episodes->open, interval);
	}
	while (episodes->ended_count > kept)
		omit_least_of_older_half(episodes);
}

struct episodes episodes_copy(const struct episodes *episodes)
{
	struct episodes copy = { .omitted = episodes->omitted };

	episode_add(&copy.open, &episodes->open);
	episode_add(&copy.turning, &episodes->turning);
	episode_add(&copy.total, &episodes->total);
	for (size_t i = 0; i < episodes->ended_count; i++)
		episode_add(APPEND(copy.ended, copy.ended_count), &episodes->ended[i]);
	return copy;
}

void episodes_release(struct episodes *episodes)
{
	episode_release(&episodes->open);
	episode_release(&episodes->turning);
	episode_release(&episodes->total);
	for (size_t i = 0; i < episodes->ended_count; i++)
		episode_release(&episodes->ended[i]);
	free(episodes->ended);
}
