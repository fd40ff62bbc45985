#include "user/analysis/blame/neighbour_mix.h"

#include <math.h>
#include <stdlib.h>

#include "user/analysis/blame/cpu_load.h"
#include "user/base/memory.h"

/* A profile describes a workload at its usual load, so a neighbour counts in full or not at all. */
#define RUNNING_CPUS 0.05

#define TENANTS_MIN 1e-6 /* Fewer are what rounding leaves of the victim itself. */

struct party {
	size_t profile;
	struct crowd tenants;
};

struct company {
	const struct predictor *predictor;
	struct party *parties;
	size_t party_count;
	size_t *party_of;       /* By profile: one more than its party's index, or 0. */
	struct crowd strangers; /* The CPUs of those without a profile. */
};

struct company *company_new(const struct predictor *predictor)
{
	struct company *const company = xcalloc(1, sizeof(*company));

	company->predictor = predictor;
	company->party_of = xcalloc(predictor->profile_count, sizeof(*company->party_of));
	return company;
}

void company_free(struct company *company)
{
	free(company->party_of);
	free(company->parties);
	free(company);
}

static bool is_running(const struct moment *moment)
{
	return moment->activity >= RUNNING_CPUS;
}

void company_add(struct company *company, size_t profile, const struct moment *moment)
{
	const uint64_t places = moment->near[NEAR_CPU];

	if (profile == NO_PROFILE) {
		crowd_add(&company->strangers, places, moment->activity);
	} else if (is_running(moment)) {
		if (!company->party_of[profile]) {
			APPEND(company->parties, company->party_count)->profile = profile;
			company->party_of[profile] = company->party_count;
		}
		crowd_add(&company->parties[company->party_of[profile] - 1].tenants, places, 1);
	}
}

struct outlook company_predict(const struct company *company, size_t profile,
			       const struct moment *moment)
{
	const struct predictor *const predictor = company->predictor;
	const enum nearness nearness = predictor->by_cpu ? NEAR_CPU : NEAR_CACHE;
	const uint64_t near = moment->near[nearness];
	struct presence *const mix = xcalloc(company->party_count, sizeof(*mix));
	struct outlook outlook = { .partial = crowd_within(&company->strangers, near) >
					      neighbours_slack(moment->others[nearness]) };
	size_t count = 0;

	for (size_t i = 0; i < company->party_count; i++) {
		const struct party *const party = &company->parties[i];
		const bool own = party->profile == profile && is_running(moment);
		const double tenants = crowd_within(&party->tenants, near) - own;

		if (tenants > TENANTS_MIN)
			mix[count++] = (struct presence){ party->profile, tenants };
	}
	outlook.prediction = predictor->predict(predictor, profile, mix, count);
	free(mix);
	return outlook;
}
