/* What the observer needs of a contention model. user/contention/predict/predictor.h makes one. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define NO_PROFILE SIZE_MAX

/* The neighbours of one profile. One that ran near the victim for part of its time is a part. */
struct presence {
	size_t profile;
	double tenants;
};

struct prediction {
	double degradation; /* NAN is unknown. */
	bool extrapolated;
};

struct predictor {
	size_t profile_count; /* A profile is a number below this. */
	bool by_cpu;          /* Neighbours are those on the victim's CPUs, not under its caches. */
	double error_max;     /* Of the observed cost against the predicted, as a fraction. */
	size_t (*profile_of)(const struct predictor *self, const char *tenant); /* Or NO_PROFILE. */
	struct prediction (*predict)(const struct predictor *self, size_t victim,
				     const struct presence *mix, size_t count);
	void (*destroy)(struct predictor *self);
};
