#include "user/analysis/blame/harms.h"

#include <math.h>

#include "user/analysis/blame/own_limit.h"
#include "user/analysis/blame/stalls.h"
#include "user/base/clock.h"

/* A wait counts if it is long beside the tenant's work, and also long in itself: to a tenant that
 * runs for microseconds, every wake-up is the former. */
#define WAIT_OF_CPU_TIME 0.2
#define WAIT_OF_INTERVAL 0.02

/* Waits that are all shorter than a time slice show in no latency, and count only if they add up.
 */
#define BRIEF_WAIT_NS 1e6
#define BRIEF_OF_INTERVAL 0.1

/* A tenant that wakes so often answers requests, and each time slice that it waits is a slow
 * answer. One in every second is as much as its 99th percentile can take. */
#define ANSWERS_A_SECOND 100
#define SLICE_NS 2e6
#define SLICES_OF_INTERVAL 0.003

#define QUEUEING_OF_INTERVAL 0.25 /* Threads that wake together always queue a little. */
#define THROTTLED_OF_INTERVAL 0.05
#define DEGRADATION_MIN 0.1 /* The default limit of a check. */

/* Version 1 has only the time for which queues were throttled, and several tasks may wait on each.
 * They are taken to wait evenly whenever the tenant does not run. */
static double quota_wait(const struct point *point)
{
	const double waited = point->shares[COUNT_WAIT_NS];
	const double throttled = fmax(point->shares[COUNT_THROTTLED_NS], 0);

	if (!isnan(point->shares[COUNT_QUOTA_WAIT_NS]))
		return point->shares[COUNT_QUOTA_WAIT_NS];
	if (!throttled)
		return 0;
	return fmax(throttled, waited * throttled / fmax(1 - point->activity, throttled));
}

double point_waiting(const struct point *point)
{
	return fdim(point->shares[COUNT_WAIT_NS], quota_wait(point));
}

/* Without holders, it is only known that neighbours took no more time than they used. */
static double neighbour_wait(const struct victim *victim)
{
	const struct point *const point = victim->point;

	if (!isnan(point->shares[COUNT_NEIGHBOUR_WAIT_NS]))
		return point->shares[COUNT_NEIGHBOUR_WAIT_NS];
	if (!(point_waiting(point) > 0))
		return 0;
	return fmin(point_waiting(point),
		    fdim(cpu_load_within(&victim->history->load, point->places), point->activity));
}

/* A tenant that uses up its quota would get no more on an empty host, unless the neighbours take
 * several times as much from it. */
static bool is_throttled(const struct victim *victim)
{
	return victim->point->shares[COUNT_THROTTLED_NS] >= THROTTLED_OF_INTERVAL &&
	       quota_wait(victim->point) >= neighbour_wait(victim) / 4;
}

static void lose_by_waiting(const struct victim *victim, double lost, struct loss *loss)
{
	const double seconds =
		seconds_of(history_moment(victim->history, victim->tick).duration_ns);

	loss->lost = lost;
	loss->longest_seconds = fmin(
		fmax(victim->point->shares[COUNT_LONGEST_WAIT_NS], 0) / NS_PER_S, lost * seconds);
}

static void measure_wait(const struct victim *victim, struct loss *loss)
{
	const double lost = neighbour_wait(victim);
	const double longest_ns = victim->point->shares[COUNT_LONGEST_WAIT_NS];
	double least = longest_ns < BRIEF_WAIT_NS ? BRIEF_OF_INTERVAL : WAIT_OF_INTERVAL;

	if (longest_ns >= SLICE_NS &&
	    victim->timeline->recent[COUNT_SWITCHES] * NS_PER_S >= ANSWERS_A_SECOND)
		least = loss->least = SLICES_OF_INTERVAL;
	if (lost >= least && lost >= WAIT_OF_CPU_TIME * victim->point->activity &&
	    !is_throttled(victim))
		lose_by_waiting(victim, lost, loss);
}

static void attribute_to_present(const struct victim *victim, struct loss *loss)
{
	const struct history *const history = victim->history;

	loss->proof = PROOF_PRESENCE;
	for (size_t i = 0; i < history->count; i++) {
		const struct timeline *const other = history->timelines[i];
		const struct point *const point = timeline_at(other, victim->tick);

		if (other != victim->timeline)
			loss_add_part(loss, other->as_neighbour,
				      point->activity *
					      places_share(point->places, victim->point->places));
	}
}

static void attribute_wait(const struct victim *victim, struct loss *loss)
{
	const struct sample *const sample = victim->timeline->sample;

	if (sample->counts[COUNT_NEIGHBOUR_WAIT_NS] == UNKNOWN) {
		attribute_to_present(victim, loss);
		return;
	}
	loss->proof = PROOF_HOLDERS;
	for (size_t i = 0; i < sample->holder_count; i++) {
		const struct timeline *const holder =
			history_timeline(victim->history, sample->holders[i].tenant_id);

		if (holder && holder != victim->timeline)
			loss_add_part(loss, holder->as_neighbour,
				      (double)sample->holders[i].wait_ns);
	}
	loss->signal = fmax(loss->signal, (double)sample->counts[COUNT_NEIGHBOUR_WAIT_NS]);
}

/* The effects are the victim's signal and the suspects' at once. */
static void measure_degradation(const struct victim *victim, struct loss *loss)
{
	degradation_at(victim->degradation, victim->history, victim->timeline, victim->tick, loss);
	if (loss->degradation.value >= DEGRADATION_MIN)
		loss->lost = loss_by_degradation(loss, victim->point);
}

static void measure_throttling(const struct victim *victim, struct loss *loss)
{
	if (!is_throttled(victim))
		return;
	lose_by_waiting(victim, quota_wait(victim->point), loss);
	loss->limited = true;
	loss->limit = own_limit(victim->history, victim->timeline, RESOURCE_CPU);
}

static void measure_queueing(const struct victim *victim, struct loss *loss)
{
	const double lost = point_waiting(victim->point) - neighbour_wait(victim);

	if (lost >= QUEUEING_OF_INTERVAL && lost >= WAIT_OF_CPU_TIME * victim->point->activity &&
	    !is_throttled(victim))
		lose_by_waiting(victim, lost, loss);
}

const struct harm_spec harm_specs[HARM_KINDS] = {
	[HARM_WAIT] = { "wait", "cpu", measure_wait, attribute_wait, 0 },
	[HARM_DEGRADATION] = { "degradation", "cache", measure_degradation, NULL,
			       HISTORY_WINDOW - TICKS_BEFORE - 2 },
	[HARM_THROTTLING] = { "throttling", NULL, measure_throttling, NULL, 0 },
	[HARM_QUEUEING] = { "queueing", NULL, measure_queueing, NULL, 0 },
	[HARM_IO] = { "io", "disk", io_stall_measure, io_stall_attribute, 0 },
	[HARM_MEMORY] = { "memory", "memory", memory_stall_measure, memory_stall_attribute, 0 },
};

struct loss harm_loss(enum harm harm, const struct victim *victim)
{
	struct loss loss = { 0 };

	harm_specs[harm].measure(victim, &loss);
	if (loss.lost > 0 && harm_specs[harm].attribute)
		harm_specs[harm].attribute(victim, &loss);
	return loss;
}
