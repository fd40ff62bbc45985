/* The evidence on one victim, as sums that take one interval at a time, and the verdict on it. */
#pragma once

#include "user/analysis/blame/timeline.h"

/* The harms that neighbours can do come first, in the order of the nearness that they need. */
_Static_assert((int)HARM_WAIT == NEAR_CPU && (int)HARM_COST == NEAR_CACHE, "harm is not nearness");

/* How one interval went. */
struct losses {
	double loss[HARM_KINDS]; /* The share of its time that each harm took; NAN is unknown. */
	bool bad[HARM_KINDS];
	double degradation;
};

struct losses losses_of(const struct point *point, double scale);

/* Somebody's activity near the victim, over the intervals in which a harm was measured. */
struct exposure {
	double total, in_bad;
	double sum, squares, by_loss; /* Of its part in what went on there, weighted. */
};

struct suspect_evidence {
	const struct tenant *tenant;
	const struct past_culprit *past_culprit; /* If it was the culprit before; or NULL. */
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
struct victim_evidence {
	enum baseline_kind baseline; /* The caller sets it. */
	size_t intervals;
	struct harm_sums harms[HARM_KINDS];
	struct exposure others[NEAR_KINDS];
};

/* Both take only intervals in which the victim ran. */
void victim_evidence_add(struct victim_evidence *suffered, const struct point *victim,
			 const struct losses *losses);
void suspect_evidence_add(struct suspect_evidence *evidence, const struct point *suspect,
			  const struct point *victim, const struct losses *losses);

/* Whether there were too many bad intervals of this kind for chance. */
bool victim_evidence_finds(const struct victim_evidence *suffered, enum harm harm);

struct blame victim_evidence_verdict(const struct victim_evidence *suffered,
				     const struct tenant *victim,
				     const struct suspect_evidence *evidence, size_t count);
