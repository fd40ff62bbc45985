/* Whoever waits for a disk is stalled, so a stall alone is no harm: the cost is the stall for each
 * request. A disk serves everybody in turn, and so the neighbours' part in that cost shows in how
 * much of their work it does meanwhile:
 *
 *	ahead = the neighbours' requests a second * the victim's stall for one request
 *
 * A log that syncs in 1 ms, beside a reader of 500 requests a second, has half a request ahead of
 * it. One that takes 20 ms, beside a writer of 3,000, has 60.
 *
 * A stall on memory is always a loss. It is the fault of whoever has lately taken memory,
 * even if it has slept since. */
#include "user/analysis/blame/stalls.h"

#include <math.h>
#include <string.h>

#include "user/analysis/blame/own_limit.h"
#include "user/base/clock.h"

#define PAGE_BYTES 4096.0
#define REQUEST_BYTES 131072.0 /* They take a disk about as long as one small request does. */

/* Of the interval; top warns of the same. */
#define IO_STALL_MIN 0.1
#define MEMORY_STALL_MIN 0.05

/* Fewer requests ahead are what a file system adds to the victim's own: its cost is a quiet one. */
#define AHEAD_QUIET 3
#define COST_RISE                                                                                  \
	2 /* Over the quiet cost; where none is known, over the most that it could be.             \
	   */
#define QUIET_WEIGHT 0.1

#define STALLED_SECONDS 0.05   /* For a request: several times what a spinning disk takes. */
#define CACHED_SECONDS 30      /* The I/O of so long is taken to be still in the page cache. */
#define FILLED_BYTES_PER_NS 10 /* About as fast as a CPU clears huge pages. */

static double known(double value)
{
	return value > 0 ? value : 0;
}

static double bytes_moved(const float shares[COUNT_EVENT])
{
	return (known(shares[COUNT_READ_BYTES]) + known(shares[COUNT_WRITTEN_BYTES])) * NS_PER_S;
}

/* The part of an I/O stall that went into reading again what had been reclaimed. */
static double refault_stall(const struct point *point)
{
	const double refaulted = known(point->shares[COUNT_REFAULTS]) * NS_PER_S * PAGE_BYTES;

	if (!refaulted)
		return 0;
	return known(point->shares[COUNT_IO_PRESSURE_NS]) *
	       fmin(refaulted / bytes_moved(point->shares), 1);
}

static double seconds_now(const struct victim *victim)
{
	return seconds_of(history_moment(victim->history, victim->tick).duration_ns);
}

/* In requests a second. A large write is counted when it starts, and may take several intervals.
 * Where requests are unknown, each took at least a switch. */
static double own_work(const struct victim *victim)
{
	const float *const shares = victim->point->shares;
	const double requests =
		shares[isnan(shares[COUNT_IO_REQUESTS]) ? COUNT_SWITCHES : COUNT_IO_REQUESTS];
	const double bytes = fmax(bytes_moved(shares), bytes_moved(victim->timeline->recent));

	return fmax(known(requests) * NS_PER_S + bytes / REQUEST_BYTES, 1 / seconds_now(victim));
}

/* Kernel threads submit requests for others, so no more count than a tenant's tasks moved pages. */
static double neighbour_work(const struct timeline *neighbour)
{
	const double bytes = bytes_moved(neighbour->recent);

	return fmin(neighbour->recent[COUNT_IO_REQUESTS] * NS_PER_S, bytes / PAGE_BYTES) +
	       bytes / REQUEST_BYTES;
}

/* One that made no request itself may be waiting for any disk, or writing through the cache. */
static bool may_share_device(const struct sample *a, const struct sample *b)
{
	if (!b || !a->device_count || !b->device_count)
		return true;
	for (size_t i = 0; i < a->device_count; i++)
		for (size_t j = 0; j < b->device_count; j++)
			if (!strcmp(a->devices[i].name, b->devices[j].name))
				return true;
	return false;
}

static void lose_by_stall(const struct victim *victim, double lost, struct loss *loss)
{
	loss->lost = fmin(lost, 1);
	loss->longest_seconds = loss->lost > 0.5 ? loss->lost * seconds_now(victim) : 0;
	loss->proof = PROOF_PRESENCE;
}

static void drop_suspects(struct loss *loss)
{
	loss->part_count = 0;
	loss->signal = 0;
}

double io_stall_cost(const struct victim *victim)
{
	return victim->point->shares[COUNT_IO_PRESSURE_NS] / own_work(victim);
}

/* A small stall goes on to be attributed too, since it may tell the quiet cost. */
void io_stall_measure(const struct victim *victim, struct loss *loss)
{
	const double stall =
		victim->point->shares[COUNT_IO_PRESSURE_NS] - refault_stall(victim->point);

	if (stall >= IO_STALL_MIN / COST_RISE)
		lose_by_stall(victim, stall, loss);
}

/* The share of the stall that the neighbours caused; 0 if they cannot be shown to cause any. */
static double caused_by_neighbours(double *quiet, double cost, double own, double others)
{
	const double ahead = others * cost;

	if (ahead < AHEAD_QUIET) {
		*quiet = *quiet ? *quiet * pow(cost / *quiet, QUIET_WEIGHT) : cost;
		return 0;
	}
	if (others < own)
		return 0;
	if (*quiet)
		return cost >= COST_RISE * *quiet ? 1 - *quiet / cost : 0;
	return ahead >= COST_RISE * AHEAD_QUIET ? others / (others + own) : 0;
}

void io_stall_attribute(const struct victim *victim, struct loss *loss)
{
	const struct history *const history = victim->history;
	const double stall = loss->lost, own = own_work(victim), cost = stall / own;
	double caused = 0;

	loss->limit = own_limit(history, victim->timeline, RESOURCE_IO);
	loss->limited = loss->limit;
	for (size_t i = 0; !loss->limit && i < history->count; i++) {
		const struct timeline *const other = history->timelines[i];
		const double work = neighbour_work(other);

		if (other != victim->timeline && work >= 1 &&
		    may_share_device(victim->timeline->sample, other->sample))
			loss_add_part(loss, other->as_neighbour, work);
	}
	if (!loss->limit)
		caused = caused_by_neighbours(victim->quiet_request_seconds, cost, own,
					      loss->signal);
	if (stall < IO_STALL_MIN || (!caused && !loss->limit && cost < STALLED_SECONDS))
		loss->lost = 0;
	else if (caused)
		lose_by_stall(victim, stall * caused, loss);
	else
		drop_suspects(loss);
}

void memory_stall_measure(const struct victim *victim, struct loss *loss)
{
	const double stall =
		fmax(victim->point->shares[COUNT_MEMORY_PRESSURE_NS], refault_stall(victim->point));

	if (stall >= MEMORY_STALL_MIN)
		lose_by_stall(victim, stall, loss);
}

/* In bytes, within the history. One that is first seen there may be new, or may only have woken:
 * it has taken no more of what it then held than it had the CPU time to fill. */
static double growth(const struct history *history, const struct timeline *timeline)
{
	size_t tick = history_start(history);
	const struct point *first;
	double before;

	while (!(first = timeline_at(timeline, tick))->places && tick < timeline->end)
		tick++;
	before = first->shares[COUNT_MEMORY_BYTES];
	if (tick && tick == timeline->born)
		before = fdim(before, first->activity * FILLED_BYTES_PER_NS *
					      (double)history_moment(history, tick).duration_ns);
	return known(timeline->recent[COUNT_MEMORY_BYTES] - before);
}

/* In bytes: its growth, and what it has pulled through the page cache, but no more than it holds.
 */
static double memory_taken(const struct history *history, const struct timeline *timeline,
			   double bytes_a_second)
{
	const double held = timeline->recent[COUNT_MEMORY_BYTES];
	const double cached = known(bytes_a_second) * CACHED_SECONDS;

	return held ? fmin(held, growth(history, timeline) + cached) : cached;
}

/* Under a limit, only those that share it compete. */
void memory_stall_attribute(const struct victim *victim, struct loss *loss)
{
	const struct history *const history = victim->history;
	const float *const recent = victim->timeline->recent;
	const struct limit *const limit = own_limit(history, victim->timeline, RESOURCE_MEMORY);
	const double own =
		memory_taken(history, victim->timeline,
			     bytes_moved(recent) - recent[COUNT_REFAULTS] * NS_PER_S * PAGE_BYTES);

	for (size_t i = 0; i < history->count; i++) {
		const struct timeline *const other = history->timelines[i];

		if (other != victim->timeline && (!limit || is_below_limit(other, limit)))
			loss_add_part(loss, other->as_neighbour,
				      memory_taken(history, other, bytes_moved(other->recent)));
	}
	/* A neighbour that takes little beside what the victim holds cannot have driven it out. */
	if (loss->part_count && loss->parts[0].signal > fmax(own, recent[COUNT_MEMORY_BYTES] / 4))
		return;
	drop_suspects(loss);
	loss->limit = limit;
	loss->limited = limit;
	/* To read more than fits into memory is only to do a lot of I/O. */
	if (!limit && !(victim->point->shares[COUNT_MEMORY_PRESSURE_NS] >= MEMORY_STALL_MIN))
		loss->lost = 0;
}
