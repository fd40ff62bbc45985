/* The model of each host of a fleet, and what it predicts for the fleet's workloads. Workloads and
 * hosts are known by their index in the fleet. */
#pragma once

#include "user/base/error.h"
#include "user/contention/placement/place.h"
#include "user/contention/predict/mix_model.h"

/* Each of the names is a model's file, or TYPE=FILE; the source gives the rest. The fleet and the
 * names are borrowed until the end. Close *out after a failure too. */
int place_models_open(const struct fleet *fleet, char *const *names, size_t count,
		      const struct mix_model_source *source, struct place_models **out,
		      struct error *error);
void place_models_close(struct place_models *models); /* Accepts NULL. */

const struct mix_model *place_models_model(const struct place_models *models, uint32_t host);

/* Whether the workload has a profile for that host's type. The calls below require it. */
bool place_models_cover(const struct place_models *models, uint32_t host, uint32_t workload);

/* A workload beside another, with the pressure that it suffers and the one that it causes. These
 * are floats, so that a running sum of them in a double is as good as exact. */
struct encounter {
	uint32_t other;
	float suffered, caused;
};

/* Fills in the pressures, from memory where it can. Returns the effort that this took, in pairs
 * looked up. An error is kept for place_models_error(). */
uint64_t place_models_weigh(struct place_models *models, uint32_t host, uint32_t workload,
			    struct encounter *encounters, size_t count, struct error *error);
int place_models_error(const struct place_models *models);

/* Fills in the prediction of a seated workload, with every digit that `predict` would give. */
int place_models_predict(const struct place_models *models, uint32_t workload,
			 const struct encounter *encounters, size_t count,
			 struct assignment *assignment, struct error *error);
