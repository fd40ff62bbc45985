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
	struct cpu_load tenants;
};

struct neighbour_mix {
	const struct predictor *predictor;
	struct party *parties;
	size_t party_count;
	size_t *party_of;          /* By profile: one more than its party's index, or 0. */
	struct cpu_load strangers; /* The CPUs of those without a profile. */
};

struct neighbour_mix *neighbour_mix_new(const struct predictor *predictor)
{
	struct neighbour_mix *const neighbours = xcalloc(1, sizeof(*neighbours));

	neighbours->predictor = predictor;
	neighbours->party_of = xcalloc(predictor->profile_count, sizeof(*neighbours->party_of));
	return neighbours;
}

void neighbour_mix_free(struct neighbour_mix *neighbours)
{
	free(neighbours->party_of);
	free(neighbours->parties);
	free(neighbours);
}

static bool is_running(const struct point *point)
{
	return point->activity >= RUNNING_CPUS;
}

void neighbour_mix_add(struct neighbour_mix *neighbours, size_t profile, const struct point *point)
{
	const uint64_t places = point->near[NEAR_CPU];

	if (profile == NO_PROFILE) {
		cpu_load_add(&neighbours->strangers, places, point->activity);
	} else if (is_running(point)) {
		if (!neighbours->party_of[profile]) {
			APPEND(neighbours->parties, neighbours->party_count)->profile = profile;
			neighbours->party_of[profile] = neighbours->party_count;
		}
		cpu_load_add(&neighbours->parties[neighbours->party_of[profile] - 1].tenants,
			     places, 1);
	}
}

struct outlook neighbour_mix_predict(const struct neighbour_mix *neighbours, size_t profile,
				     const struct point *point)
{
	const struct predictor *const predictor = neighbours->predictor;
	const enum nearness nearness = predictor->by_cpu ? NEAR_CPU : NEAR_CACHE;
	const uint64_t near = point->near[nearness];
	struct presence *const mix = xcalloc(neighbours->party_count, sizeof(*mix));
	struct outlook outlook = { .partial = cpu_load_within(&neighbours->strangers, near) >
					      neighbours_slack(point->others[nearness]) };
	size_t count = 0;

	for (size_t i = 0; i < neighbours->party_count; i++) {
		const struct party *const party = &neighbours->parties[i];
		const bool own = party->profile == profile && is_running(point);
		const double tenants = cpu_load_within(&party->tenants, near) - own;

		if (tenants > TENANTS_MIN)
			mix[count++] = (struct presence){ party->profile, tenants };
	}
	outlook.prediction = predictor->predict(predictor, profile, mix, count);
	free(mix);
	return outlook;
}
