#include "user/analysis/blame/episode.h"

#include <math.h>
#include <stdlib.h>

#include "user/base/clock.h"
#include "user/base/memory.h"

/* A harm matters if it recurs and lasts, so that it is not the start of a program or one noisy
 * reading; or if the victim stood still for long enough to fail a health check. */
#define INTERVALS_MIN 3
#define LASTING_SECONDS 1.0
#define OUTAGE_SECONDS 0.25
#define LOST_OF_SPAN 0.02 /* Rare wake-ups that each wait a time slice do not add up to this. */

/* A culprit's least share of the loss. Mere presence must stand out more. */
#define SHARE_MIN 0.1
#define PRESENT_SHARE_MIN 0.25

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

const char *proof_name(enum proof proof)
{
	static const char *const names[] = {
		[PROOF_HOLDERS] = "holders",
		[PROOF_TIMING] = "timing",
		[PROOF_PRESENCE] = "presence",
	};

	return names[proof];
}

static void set_limit(struct episode *episode, const struct limit *limit)
{
	limit_release(&episode->limit);
	episode->limit = limit_copy(limit);
}

/* It leaves out the interval just before, in which the neighbour may have started. */
static double activity_before(const struct victim *victim, const struct neighbour *neighbour)
{
	const size_t start = history_start(victim->history);
	double sum = 0, count = 0;

	for (size_t ago = 2; ago < TICKS_BEFORE + 2 && start + ago <= victim->tick; ago++) {
		sum += neighbour_at(neighbour, victim->tick - ago, UINT64_MAX);
		count++;
	}
	return count ? sum / count : NAN;
}

struct episode episode_of(enum harm harm, const struct victim *victim, const struct loss *loss)
{
	const struct moment moment = history_moment(victim->history, victim->tick);
	const struct point *const point = victim->point;
	const double seconds = seconds_of(moment.duration_ns), lost = loss->lost * seconds;
	const double undisturbed = harm == HARM_DEGRADATION ? lost / loss->while_busy.value
							    : point->activity * seconds;
	const double if_timed = isnan(point->shares[COUNT_CPU_NS]) ? NAN : 1;
	struct episode episode = {
		.harm = harm,
		.from_ns = moment.start_ns,
		.to_ns = moment.start_ns + moment.duration_ns,
		.intervals = 1,
		.seconds = seconds,
		.lost_seconds = lost,
		.longest_seconds = loss->longest_seconds,
		.least = loss->least ? loss->least : LOST_OF_SPAN,
		.cpu_seconds = point->shares[COUNT_CPU_NS] * seconds,
		.wait_seconds = point_waiting(point) * seconds,
		.throttled_seconds = point->shares[COUNT_THROTTLED_NS] * seconds,
		.undisturbed_seconds = undisturbed,
		.low_seconds = undisturbed * loss->while_busy.low,
		.high_seconds = undisturbed * loss->while_busy.high,
		.limited_seconds = loss->limited ? lost : 0,
		.proof = loss->proof,
	};

	if (loss->limit)
		set_limit(&episode, loss->limit);
	for (size_t i = 0; i < loss->part_count; i++) {
		const struct neighbour *const neighbour = loss->parts[i].neighbour;

		*APPEND(episode.suspects, episode.suspect_count) = (struct suspect){
			.key = neighbour->key,
			.tenant = tenant_copy(&neighbour->tenant),
			.lost_seconds = lost * loss->parts[i].signal / loss->signal,
			.cpu_seconds = if_timed * seconds *
				       neighbour_at(neighbour, victim->tick, UINT64_MAX),
			.cpus_before = if_timed * activity_before(victim, neighbour),
		};
	}
	return episode;
}

static struct suspect *find_suspect(const struct episode *episode, uint64_t key)
{
	for (size_t i = 0; i < episode->suspect_count; i++)
		if (episode->suspects[i].key == key)
			return &episode->suspects[i];
	return NULL;
}

/* With no room left it takes the place of the least, if it is greater. */
static void add_suspect(struct episode *episode, struct suspect later)
{
	struct suspect *place = find_suspect(episode, later.key);

	if (place) {
		later.lost_seconds += place->lost_seconds;
		later.cpu_seconds += place->cpu_seconds;
		later.cpus_before = place->cpus_before;
	} else if (episode->suspect_count < SUSPECTS_MAX) {
		place = APPEND(episode->suspects, episode->suspect_count);
	} else {
		place = &episode->suspects[SUSPECTS_MAX - 1];
		if (place->lost_seconds >= later.lost_seconds)
			return;
	}
	later.tenant = tenant_copy(&later.tenant);
	tenant_release(&place->tenant);
	for (; place > episode->suspects && place[-1].lost_seconds < later.lost_seconds; place--)
		*place = place[-1];
	*place = later;
}

void episode_add(struct episode *episode, const struct episode *later)
{
	if (!later->intervals)
		return;
	if (!episode->intervals)
		episode->from_ns = later->from_ns;
	episode->harm = later->harm;
	episode->to_ns = later->to_ns;
	episode->intervals += later->intervals;
	episode->seconds += later->seconds;
	episode->lost_seconds += later->lost_seconds;
	episode->longest_seconds = fmax(episode->longest_seconds, later->longest_seconds);
	episode->least = later->least;
	episode->cpu_seconds += later->cpu_seconds;
	episode->wait_seconds += later->wait_seconds;
	episode->throttled_seconds += later->throttled_seconds;
	episode->undisturbed_seconds += later->undisturbed_seconds;
	episode->low_seconds += later->low_seconds;
	episode->high_seconds += later->high_seconds;
	episode->limited_seconds += later->limited_seconds;
	if (later->limit.file)
		set_limit(episode, &later->limit);
	if (later->proof > episode->proof)
		episode->proof = later->proof;
	for (size_t i = 0; i < later->suspect_count; i++)
		add_suspect(episode, later->suspects[i]);
}

void episode_release(struct episode *episode)
{
	for (size_t i = 0; i < episode->suspect_count; i++)
		tenant_release(&episode->suspects[i].tenant);
	free(episode->suspects);
	limit_release(&episode->limit);
	*episode = (struct episode){ 0 };
}

bool episode_matters(const struct episode *episode)
{
	const bool lasts =
		episode->seconds >= LASTING_SECONDS || episode->lost_seconds >= OUTAGE_SECONDS;
	/* A degradation is large for the work that it concerns, however little that is. */
	const double bad =
		episode->harm == HARM_DEGRADATION ? episode->seconds : episode->lost_seconds;

	return episode->longest_seconds >= OUTAGE_SECONDS ||
	       (episode->intervals >= INTERVALS_MIN && lasts &&
		bad >= episode->least * seconds_of(episode->to_ns - episode->from_ns));
}

bool episode_has_other_cause(const struct episode *episode, const struct episode *later)
{
	const struct suspect *known;

	if (later->limited_seconds > later->lost_seconds / 2)
		return episode->limited_seconds < SHARE_MIN * episode->lost_seconds;
	if (!later->suspect_count || episode_share(later, later->suspects) <= 0.5)
		return false;
	known = find_suspect(episode, later->suspects->key);
	return !known || episode_share(episode, known) < SHARE_MIN;
}

static size_t count_culprits(const struct episode *episode)
{
	const double least = episode->proof == PROOF_PRESENCE ? PRESENT_SHARE_MIN : SHARE_MIN;
	size_t count = 0;

	while (count < episode->suspect_count &&
	       episode_share(episode, &episode->suspects[count]) >= least)
		count++;
	return count;
}

enum verdict episode_verdict(const struct episode *episode)
{
	const size_t culprits = count_culprits(episode);
	double blamed_seconds = 0;

	if (!episode->intervals)
		return VERDICT_UNHARMED;
	for (size_t i = 0; i < culprits; i++)
		blamed_seconds += episode->suspects[i].lost_seconds;
	if (episode->limited_seconds >=
	    fmax(blamed_seconds, PRESENT_SHARE_MIN * episode->lost_seconds))
		return VERDICT_OWN_LIMIT;
	return culprits ? VERDICT_NEIGHBOUR : VERDICT_UNCLEAR;
}

size_t episode_culprits(const struct episode *episode)
{
	return episode_verdict(episode) == VERDICT_NEIGHBOUR ? count_culprits(episode) : 0;
}

struct measurement episode_size(const struct episode *episode)
{
	const double undisturbed = episode->undisturbed_seconds;

	if (!episode->intervals)
		return (struct measurement){ NAN, NAN, NAN };
	if (episode->harm != HARM_DEGRADATION)
		return (struct measurement){ episode->lost_seconds / episode->seconds, NAN, NAN };
	return (struct measurement){ episode->lost_seconds / undisturbed,
				     episode->low_seconds / undisturbed,
				     episode->high_seconds / undisturbed };
}
