/* What protects running tenants from an experiment on their host: it is made only if it was asked
 * for, can be previewed, leaves them memory, and stops when one of them suffers. */
#pragma once

#include <sched.h>

#include "user/base/error.h"
#include "user/trace/interval.h"

struct disturbance;

struct precautions {
	bool allow_stress, dry_run;
	double bystander_limit; /* A degradation. */
	/* Shows what a dry run would disturb. The summary is a phrase. */
	void (*preview)(const void *context, const struct disturbance *disturbance,
			uint64_t free_bytes, const char *summary);
	const void *context;
};

/* clang-format off */
#define PRECAUTION_DEFAULTS { .bystander_limit = 0.25 }
/* clang-format on */

/* Fails unless the stress is allowed, or it is a dry run. Call it before anything else. */
int precautions_permit(const struct precautions *precautions, struct error *error);

struct disturbance {
	cpu_set_t cpus;        /* Of the stressors. */
	uint64_t memory_bytes; /* What they take, on this NUMA node or on any if it is -1. */
	int node;
	int64_t duration_ns;
	const struct interval *survey; /* A recent one: whoever ran in it is affected. */
	const uint32_t *measured;      /* The ids of tenants that are no bystanders. */
	size_t measured_count;
	bool pauses; /* The measured tenants. */
};

/* A dry run previews the disturbance, and any other notes it in one line. Both fail if it would
 * take more than half of the free memory. */
int precautions_review(const struct precautions *precautions, const struct disturbance *disturbance,
		       struct error *error);
