/* Whether a limit helps. It is switched on and off in pairs of phases, whose order and lengths are
 * random, so that neither the victim's phases nor a demand that it shares with the suspect can keep
 * step. Each pair gives log(cost without) - log(cost with), and the gain is their mean, with
 * Student's interval: pairs of 0.6, 0.7 and 0.8 make the victim e^0.7 - 1 = 101% slower without. */
#pragma once

#include "models/random.h"
#include "user/protect/symptom.h"

#define TRIAL_TICKS_MAX 75

enum trial_result {
	TRIAL_GOES_ON,
	TRIAL_HELPS,
	TRIAL_MAY_HELP, /* Time ran out on a gain that is likely, but not sure. */
	TRIAL_DOES_NOT_HELP,
	TRIAL_SAW_NO_HARM, /* Even without the limit. */
};

struct trial_sums {
	double log_cost, level, cpus, count;
};

struct limit_trial {
	const struct relievable_harm *harm;
	double target;
	bool is_on;     /* What the limit should be in the next interval. */
	bool is_second; /* Of its pair. */
	unsigned ticks, phase_ticks, phase_length;
	struct trial_sums pair[2], total[2]; /* Off, and on. */
	double differences[TRIAL_TICKS_MAX / 2 + 1];
	size_t pairs;
};

struct limit_trial trial_start(const struct relievable_harm *harm, double target,
			       struct ct_random *random);

/* Takes one interval, with the CPUs that the suspect used. */
enum trial_result trial_add(struct limit_trial *trial, const struct symptom *symptom, double cpus,
			    struct ct_random *random);

/* How much longer the victim's work takes without the limit, with a 95% interval. */
struct measurement trial_gain(const struct limit_trial *trial);

/* The degradation beside so many CPUs of the suspect, if its effect is in proportion to them. */
double trial_degradation(const struct limit_trial *trial, double gain, double cpus);
