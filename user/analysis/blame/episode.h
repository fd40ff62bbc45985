/* An episode: the bad intervals of one victim, harm and cause, as sums. Several episodes of one
 * harm add up to the same struct, and so a verdict on a day is reached as one on a minute is. */
#pragma once

#include "user/analysis/blame/harms.h"

enum verdict {
	VERDICT_UNHARMED,
	VERDICT_NEIGHBOUR,
	VERDICT_OWN_LIMIT,
	VERDICT_UNCLEAR,
};

/* "unharmed", "neighbour", "own-limit" or "unclear". */
const char *verdict_name(enum verdict verdict);

/* "holders", "timing" or "presence". */
const char *proof_name(enum proof proof);

struct suspect {
	uint64_t key;         /* As in struct neighbour. */
	struct tenant tenant; /* The latest of its name. */
	double lost_seconds;  /* Its part of the episode's. */
	double cpu_seconds;   /* Its own, in those intervals; NAN is unknown. */
	double cpus_before;   /* Just before the episode; NAN if that was not seen. */
};

/* Starts zeroed, and owns what it points to. Sums are over the bad intervals; NAN is unknown. */
struct episode {
	enum harm harm;
	int64_t from_ns, to_ns;
	size_t intervals;
	double seconds;
	double lost_seconds; /* Summed over tasks. Without CPU time it is a guess, and never shown.
			      */
	double longest_seconds;
	double least;                                        /* As in its latest loss. */
	double cpu_seconds, wait_seconds, throttled_seconds; /* The wait is without throttling. */
	/* The CPU time that its harmed work would have taken, and the ends of the loss's interval.
	 */
	double undisturbed_seconds, low_seconds, high_seconds;
	double limited_seconds;   /* The part of the loss that a limit of its own caused. */
	struct limit limit;       /* The latest such; all NULL if none is known. */
	enum proof proof;         /* The least sure that was used. */
	struct suspect *suspects; /* At most SUSPECTS_MAX, the greatest first. */
	size_t suspect_count;
};

/* Of one bad interval. */
struct episode episode_of(enum harm harm, const struct victim *victim, const struct loss *loss);

/* Adds a later episode of the same harm, which stays the caller's. */
void episode_add(struct episode *episode, const struct episode *later);
void episode_release(struct episode *episode); /* It is zeroed again. */

/* Whether anybody should be told. */
bool episode_matters(const struct episode *episode);

/* Whether the later one is mostly due to what has played no part in the episode. */
bool episode_has_other_cause(const struct episode *episode, const struct episode *later);

/* VERDICT_UNHARMED only for an empty one. */
enum verdict episode_verdict(const struct episode *episode);

/* How many of the first suspects are culprits; 0 unless the verdict is VERDICT_NEIGHBOUR. */
size_t episode_culprits(const struct episode *episode);

static inline double episode_share(const struct episode *episode, const struct suspect *suspect)
{
	return suspect->lost_seconds / episode->lost_seconds;
}

/* The degradation, with its interval. For other harms, the seconds lost in each second, without. */
struct measurement episode_size(const struct episode *episode);
