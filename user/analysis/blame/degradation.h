/* How much each neighbour raises one victim's cost, learned from how the cost changes when the
 * neighbour does. docs/reference/analysis.md gives the method. */
#pragma once

#include "user/analysis/blame/baseline.h"
#include "user/analysis/blame/loads.h"
#include "user/analysis/blame/loss.h"

struct degradation;

/* The baseline is the user's, or BASELINE_NONE. */
struct degradation *degradation_new(struct baseline given);
void degradation_free(struct degradation *degradation); /* Accepts NULL. */

/* Takes in the latest interval, in which the victim has a sample. */
void degradation_learn(struct degradation *degradation, const struct history *history,
		       const struct timeline *victim, const struct loads *loads);

/* The given one, or else the latest cost without the neighbours' effects, if those are known. */
struct baseline degradation_baseline(const struct degradation *degradation);

/* The baseline's cost; but NAN if it was learned beside a neighbour that never rests. */
double degradation_cost_alone(const struct degradation *degradation);

/* By all that is known now, for any tick of the history: sets the degradation, which may be NAN,
 * the proof and the parts of a zeroed loss. */
void degradation_at(const struct degradation *degradation, const struct history *history,
		    const struct timeline *victim, size_t tick, struct loss *loss);
