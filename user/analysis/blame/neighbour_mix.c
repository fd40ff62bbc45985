#include "user/analysis/blame/neighbour_mix.h"

#include <math.h>
#include <stdlib.h>

#include "user/analysis/blame/drift.h"
#include "user/base/memory.h"

/* A profile describes a workload at its usual load, so a neighbour counts in full or not at all. */
#define RUNNING_CPUS 0.05

#define TENANTS_MIN 1e-6 /* Fewer are what rounding leaves of the victim itself. */

struct profile_load {
	size_t profile;
	struct cpu_load tenants;
};

struct neighbour_mix {
	const struct predictor *predictor;
	const struct history *history;
	struct profile_load *loads;
	size_t load_count;
	size_t *load_of;           /* By profile: one more than its load's index, or 0. */
	struct cpu_load strangers; /* The CPUs of those without a profile. */
};

struct neighbour_mix *neighbour_mix_new(const struct predictor *predictor,
					const struct history *history)
{
	struct neighbour_mix *const neighbours = xcalloc(1, sizeof(*neighbours));

	neighbours->predictor = predictor;
	neighbours->history = history;
	neighbours->load_of = xcalloc(predictor->profile_count, sizeof(*neighbours->load_of));
	return neighbours;
}

void neighbour_mix_free(struct neighbour_mix *neighbours)
{
	free(neighbours->load_of);
	free(neighbours->loads);
	free(neighbours);
}

static bool is_running(const struct point *point)
{
	return point->activity >= RUNNING_CPUS;
}

void neighbour_mix_add(struct neighbour_mix *neighbours, size_t profile, const struct point *point)
{
	const uint64_t places = point->places;

	if (profile == NO_PROFILE) {
		cpu_load_add(&neighbours->strangers, places, point->activity);
	} else if (is_running(point)) {
		if (!neighbours->load_of[profile]) {
			APPEND(neighbours->loads, neighbours->load_count)->profile = profile;
			neighbours->load_of[profile] = neighbours->load_count;
		}
		cpu_load_add(&neighbours->loads[neighbours->load_of[profile] - 1].tenants, places,
			     1);
	}
}

struct mix_prediction neighbour_mix_predict(const struct neighbour_mix *neighbours, size_t profile,
					    const struct point *point)
{
	const struct predictor *const predictor = neighbours->predictor;
	const struct history *const history = neighbours->history;
	const uint64_t near =
		predictor->by_cpu ? point->places : caches_reach(&history->caches, point->places);
	const double others = cpu_load_within(&history->load, near) - point->activity;
	struct presence *const mix = xcalloc(neighbours->load_count, sizeof(*mix));
	struct mix_prediction predicted_mix = {
		.partial = cpu_load_within(&neighbours->strangers, near) > neighbours_slack(others)
	};
	size_t count = 0;

	for (size_t i = 0; i < neighbours->load_count; i++) {
		const struct profile_load *const load = &neighbours->loads[i];
		const bool own = load->profile == profile && is_running(point);
		const double tenants = cpu_load_within(&load->tenants, near) - own;

		if (tenants > TENANTS_MIN)
			mix[count++] = (struct presence){ load->profile, tenants };
	}
	predicted_mix.prediction = predictor->predict(predictor, profile, mix, count);
	free(mix);
	return predicted_mix;
}
