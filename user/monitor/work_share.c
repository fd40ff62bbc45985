/* The cost is measured over a stretch from one rise of the count to a later one, and the interval
 * in which a stretch ends gets the work that its CPU time does at that cost:
 *
 *	work = cpu * (count at the end - count at the beginning) / (CPU time of the stretch)
 *
 * Within an interval, CPU time is taken to be spent evenly. A tenant that uses 500 ms of each
 * second, and whose count is 1,000 at 0.9 s and 1,800 at 1.7 s, spent 400 ms on 800 units. So the
 * second from 1 s to 2 s gets 1,000. If the count is fresh at each interval's end, stretch and
 * interval are the same, and the work is just the rise.
 *
 * When did a count reach its value? If a file was written 0.3 s before it was read, its tenant has
 * either rested since, and the count is true of the moment of reading, or worked on, and it is true
 * of the moment of writing. The wrong guess adds noise, so both are followed, and the one with the
 * steadier costs is believed. */
#include "user/monitor/work_share.h"

#include <math.h>

#include "user/trace/interval.h"

#define UNITS_MIN 10        /* With fewer, one unit more or less moves the cost by over 10%. */
#define AGREEMENT 0.1       /* The same error is allowed between the two guesses. */
#define SELDOM_STRETCH 10   /* And for a rise that is timed only to within an interval. */
#define SELDOM_INTERVALS 60 /* A count that is slightly slower than the intervals skips few. */
#define FADING 0.9          /* So that about ten costs decide between the guesses. */

static double spent_until(const struct work_share *share, int64_t start_ns, int64_t end_ns,
			  int64_t cpu_ns, int64_t moment_ns)
{
	const double later = (double)(end_ns - moment_ns) / (double)(end_ns - start_ns);

	return share->spent_ns - (double)cpu_ns * fmax(0, fmin(later, 1));
}

static void end_stretch(struct rise_timing *timing, double spent_ns, int64_t units)
{
	const double cost = fmax(spent_ns - timing->spent_ns, 1) / (double)units;

	if (timing->cost)
		timing->roughness = FADING * timing->roughness + fabs(log(cost / timing->cost));
	timing->cost = cost;
	timing->spent_ns = spent_ns;
}

static bool believes_writing(const struct work_share *share)
{
	return share->written.roughness < share->read.roughness;
}

static bool is_undecided(const struct work_share *share)
{
	return fabs(log(share->written.cost / share->read.cost)) > AGREEMENT &&
	       fabs(share->written.roughness - share->read.roughness) < AGREEMENT;
}

/* A count that stood still while its tenant hardly ran is no reason to doubt a busy interval. */
static bool is_too_short(const struct work_share *share)
{
	return share->seldom && !believes_writing(share) && share->intervals < SELDOM_STRETCH &&
	       share->spent_ns - share->read.spent_ns < SELDOM_STRETCH * share->silent_ns;
}

int64_t work_share_next(struct work_share *share, int64_t start_ns, int64_t end_ns, int64_t cpu_ns,
			const struct work_reading *reading)
{
	/* The first reading is no rise: it may be long out of date. */
	const int64_t before = share->has_total ? share->total : INT64_MAX;
	double read_ns, written_ns, work;
	int64_t units;

	share->spent_ns += (double)cpu_ns;
	share->intervals++;
	share->seldom -= share->seldom > 0;
	if (!reading)
		return UNKNOWN;
	share->total = reading->total;
	share->has_total = true;
	/* A restart, or half a number. In case it is that, not even a stretch begins here. */
	if (reading->total < before)
		share->has_rise = false;
	/* Not if it did too little for a rise to be due. */
	if (reading->total == before && (double)cpu_ns > UNITS_MIN * share->read.cost) {
		share->silent_ns = fmax(share->seldom ? share->silent_ns : 0, (double)cpu_ns);
		share->seldom = SELDOM_INTERVALS;
	}
	if (reading->total <= before)
		return UNKNOWN;

	read_ns = spent_until(share, start_ns, end_ns, cpu_ns, reading->read_ns);
	written_ns = spent_until(share, start_ns, end_ns, cpu_ns, reading->written_ns);
	units = reading->total - share->risen_to;
	if (!share->has_rise) {
		share->has_rise = true;
		share->read.spent_ns = read_ns;
		share->written.spent_ns = written_ns;
		share->risen_to = reading->total;
		share->intervals = 0;
		return UNKNOWN;
	}
	if (units < UNITS_MIN || is_too_short(share))
		return UNKNOWN;
	end_stretch(&share->read, read_ns, units);
	end_stretch(&share->written, written_ns, units);
	share->risen_to = reading->total;
	share->intervals = 0;
	if (is_undecided(share))
		return UNKNOWN;
	work = round((double)cpu_ns /
		     (believes_writing(share) ? share->written : share->read).cost);
	return work >= UNITS_MIN && work < 0x1p63 ? (int64_t)work : UNKNOWN;
}
