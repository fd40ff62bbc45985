/* The interval record: what the live monitor and a replayed trace both hand over. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "user/trace/counts.h"

/* A count that was not measured. It is never a zero, and it spreads through sums. */
#define UNKNOWN INT64_C(-1)

static inline int64_t count_sum(int64_t a, int64_t b)
{
	return a == UNKNOWN || b == UNKNOWN || a > INT64_MAX - b ? UNKNOWN : a + b;
}

enum metric {
	METRIC_NONE,
	METRIC_CPI,
	METRIC_CPU_TIME_PER_WORK,
};

struct tenant {
	uint32_t id;       /* From 1, and unique in its trace; the name need not be. */
	uint32_t revision; /* Rises when the host tells a better name. */
	char *name;
	char *kind;
	char *cgroup, *uuid, *namespace; /* Each may be NULL. */
};

/* One vCPU's part of its VM's sample. */
struct vcpu {
	uint32_t number;
	int64_t cpu_ns, wait_ns, cycles, instructions;
};

/* What one tenant did in one interval. */
struct sample {
	const struct tenant *tenant;
	int64_t counts[COUNT_KINDS];
	double counted;  /* The least share of the time that an event was counted; 0 with none. */
	uint64_t places; /* A bit for each of the header's places where it ran. */
	struct vcpu *vcpus; /* Those that ran, by rising number. */
	size_t vcpu_count;
};

/* It and its tenants belong to whoever handed it over, and last until their next call. */
struct interval {
	int64_t start_ns; /* Since 1970. */
	int64_t duration_ns;
	int64_t lost_ns;        /* CPU time that the monitor saw but could not deliver. */
	const char *phase;      /* An experiment's label, or NULL. */
	struct sample *samples; /* Only of tenants that ran, by rising id. */
	size_t sample_count;
};

/* "cpi" or "cpu-time-per-work"; NULL for METRIC_NONE. */
const char *metric_name(enum metric metric);
/* METRIC_NONE for NULL or an unknown name. */
enum metric metric_named(const char *name);

/* A metric is the ratio of two counts: what was spent, over the work that was done. */
static inline enum count metric_spent(enum metric metric)
{
	return metric == METRIC_CPI ? COUNT_CYCLES : COUNT_CPU_NS;
}

static inline enum count metric_work(enum metric metric)
{
	return metric == METRIC_CPI ? COUNT_INSTRUCTIONS : COUNT_WORK;
}

/* What a cost is divided by for people and for profiles, which count time in seconds. */
double metric_unit(enum metric metric);

/* Whether the glob matches its name or its cgroup. NULL matches all. */
bool tenant_matches(const struct tenant *tenant, const char *glob);

/* With strings of its own, for tenant_release(). */
struct tenant tenant_copy(const struct tenant *tenant);

/* Frees its strings. */
void tenant_release(struct tenant *tenant);

/* Leaves the vCPUs alone. */
void sample_add(struct sample *total, const struct sample *sample);

/* Cycles per instruction, or nanoseconds per unit of work; NAN where that is unknown. */
double sample_cost(const struct sample *sample, enum metric metric);

double vcpu_cpi(const struct vcpu *vcpu);

/* Cheng's CPI of a VM: the mean over its vCPUs. NAN if it has none, or one's is unknown. */
double sample_vcpu_cpi(const struct sample *sample);

/* By rising id, as an interval holds them. */
void samples_sort(struct sample *samples, size_t count);

/* NULL if the tenant did not run. */
struct sample *interval_sample(const struct interval *interval, uint32_t tenant_id);
