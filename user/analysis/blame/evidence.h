/* The evidence on one victim, as sums that take one interval at a time, and the verdict on it. */
#pragma once

#include "user/analysis/blame/timeline.h"

/* The harms that neighbours can do come first, in the order of the nearness that they need. */
_Static_assert((int)HARM_WAIT == NEAR_CPU && (int)HARM_COST == NEAR_CACHE, "harm is not nearness");

/* How one interval went. */
struct injury {
	double loss[HARM_KINDS]; /* The share of its time that each harm took; NAN is unknown. */
	bool bad[HARM_KINDS];
	double degradation;
};

struct injury injury_of(const struct moment *moment, double scale);

/* Somebody's activity near the victim, over the intervals in which a harm was measured. */
struct exposure {
	double total, in_bad;
	double sum, squares, by_loss; /* Of its part in what went on there, weighted. */
};

struct evidence {
	const struct tenant *tenant;
	const struct accusation *accusation; /* If it was the culprit before; or NULL. */
	struct exposure near[NEAR_KINDS];
	double cpus[NEAR_KINDS][2]; /* Its sums over the other intervals, and over the bad ones. */
	bool shared_cpu;
};

struct harm_sums {
	size_t intervals, bad;
	double weight, weight_squares; /* Of the intervals, by which the next two are summed. */
	double loss, squares;
	/* Over the bad intervals. */
	double bad_loss, crowded, cpus, waiting, throttled, degradation;
	size_t degraded; /* Those that had a degradation. */
};

/* Starts zeroed. */
struct inquiry {
	enum baseline_kind baseline; /* The caller sets it. */
	size_t intervals;
	struct harm_sums harms[HARM_KINDS];
	struct exposure others[NEAR_KINDS];
};

/* Both take only intervals in which the victim ran. */
void inquiry_add(struct inquiry *inquiry, const struct moment *victim, const struct injury *injury);
void evidence_add(struct evidence *evidence, const struct moment *suspect,
		  const struct moment *victim, const struct injury *injury);

/* Whether there were too many bad intervals of this kind for chance. */
bool inquiry_finds(const struct inquiry *inquiry, enum harm harm);

struct blame inquiry_verdict(const struct inquiry *inquiry, const struct tenant *victim,
			     const struct evidence *evidence, size_t count);
