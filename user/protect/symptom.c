#include "user/protect/symptom.h"

#include <math.h>

#include "user/analysis/blame/stalls.h"

/* A wait is measured against at least this much of a CPU, or every wake-up of a tenant that hardly
 * runs would break its target. */
#define SLIGHT_CPUS 0.02

#define REQUEST_SECONDS_MIN 1e-6 /* Stands in for no stall at all, which has no logarithm. */

static void read_wait(const struct victim *victim, struct symptom *symptom)
{
	symptom->level = victim->point->shares[COUNT_NEIGHBOUR_WAIT_NS] /
			 fmax(victim->point->activity, SLIGHT_CPUS);
	symptom->log_cost = log1p(symptom->level);
	harm_specs[HARM_WAIT].attribute(victim, &symptom->loss);
}

static void read_io(const struct victim *victim, struct symptom *symptom)
{
	const double cost = io_stall_cost(victim);

	symptom->loss = harm_loss(HARM_IO, victim);
	if (!symptom->loss.lost)
		symptom->loss = (struct loss){ 0 };
	symptom->level = symptom->loss.part_count ? symptom->loss.lost : 0;
	symptom->log_cost = log(cost + REQUEST_SECONDS_MIN);
}

static void read_degradation(const struct victim *victim, struct symptom *symptom)
{
	symptom->loss = harm_loss(HARM_DEGRADATION, victim);
	symptom->level = symptom->loss.degradation.value;
	symptom->log_cost = log(victim->point->cost);
}

/* Holders are seen, so a trial of a wait only has to show that the lever works. For the other two
 * it is the whole proof. */
const struct relievable_harm relievable_harms[RELIEVABLE_HARMS] = {
	{ HARM_WAIT, read_wait, 0, 0.025, false },
	{ HARM_IO, read_io, 2, 0.005, false },
	{ HARM_DEGRADATION, read_degradation, 1, 0.002, true },
};
