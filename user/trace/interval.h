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

/* Waits are counted by their length. A bucket has those up to its bound; the last has no bound. */
#define WAIT_BUCKETS 16
extern const int64_t wait_bounds_ns[WAIT_BUCKETS - 1];

#define HOLDERS_MAX 8

/* Who had the CPU while a tenant waited: a neighbour, or the tenant's own other threads. */
struct holder {
	uint32_t tenant_id; /* It has a sample in the same interval. */
	int64_t wait_ns;
};

/* The part of a tenant's CPU time that it spent under one last-level cache. */
struct cache_time {
	int cache; /* As in struct cpu_place. */
	int64_t cpu_ns;
};

/* What a tenant asked of one block device. */
struct device_io {
	char name[32]; /* "nvme0n1". */
	int64_t read_bytes, written_bytes, requests;
};

/* A limit that is in force on a tenant, and the cgroup that sets it. */
struct limit {
	char *cgroup, *file, *value; /* "/a.slice", "cpu.max", "20000 100000". */
};

/* What one tenant did in one interval. */
struct sample {
	const struct tenant *tenant;
	int64_t counts[COUNT_KINDS];
	double counted;  /* The least share of the time that an event was counted; 0 with none. */
	uint64_t places; /* A bit for each of the header's places where it ran. */
	struct vcpu *vcpus; /* Those that ran, by rising number. */
	size_t vcpu_count;
	uint64_t waits[WAIT_BUCKETS]; /* All 0 if COUNT_LONGEST_WAIT_NS is unknown. */
	/* The greatest first; none if COUNT_NEIGHBOUR_WAIT_NS is unknown. */
	struct holder holders[HOLDERS_MAX];
	size_t holder_count;
	struct cache_time *caches; /* By rising cache; none on a host with only one. */
	size_t cache_count;
	struct device_io *devices; /* By name. */
	size_t device_count;
	struct limit *limits;
	size_t limit_count;
	const char *process; /* The busiest one's name, in a user or the root cgroup; else NULL. */
};

/* It and its tenants belong to whoever handed it over, and last until their next call. */
struct interval {
	int64_t start_ns; /* Since 1970. */
	int64_t duration_ns;
	int64_t lost_ns;        /* CPU time that the monitor saw but could not deliver. */
	int64_t stolen_ns;      /* CPU time that a hypervisor took from the host. */
	const char *phase;      /* An experiment's label, or NULL. */
	struct sample *samples; /* Of those that ran or stalled, by rising id. */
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

struct limit limit_copy(const struct limit *limit);
void limit_release(struct limit *limit);

/* With arrays and strings of its own, for sample_release(). The tenant is still borrowed. */
struct sample sample_copy(const struct sample *sample);
void sample_release(struct sample *sample);

/* Adds the counts, the places and the buckets of waits. */
void sample_add(struct sample *total, const struct sample *sample);

/* Cycles per instruction, or nanoseconds per unit of work; NAN where that is unknown. */
double sample_cost(const struct sample *sample, enum metric metric);

/* The wait that no listed holder and no quota explains: brief ones, those for an idle CPU to wake,
 * and those for further holders. UNKNOWN if holders were not measured. */
int64_t sample_wait_left_over_ns(const struct sample *sample);

/* The length that this share of the waits did not exceed, in seconds, interpolated within its
 * bucket; NAN if there was none, or they were not all measured. */
double sample_wait_quantile(const struct sample *sample, double share);

double vcpu_cpi(const struct vcpu *vcpu);

/* Cheng's CPI of a VM: the mean over its vCPUs. NAN if it has none, or one's is unknown. */
double sample_vcpu_cpi(const struct sample *sample);

/* By rising id, as an interval holds them. */
void samples_sort(struct sample *samples, size_t count);

/* NULL if the tenant did not run. */
struct sample *interval_sample(const struct interval *interval, uint32_t tenant_id);
