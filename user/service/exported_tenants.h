/* The tenants that an exporter shows: their running totals, and how they fare. Here a tenant is
 * its names, as it is to Prometheus, and not its id. So it outlasts a restart, its own or the
 * exporter's, and tenants that no name tells apart are summed. */
#pragma once

#include "user/analysis/blame/observer.h"
#include "user/base/error.h"

/* So that a storm of short-lived cgroups swamps neither this process nor Prometheus. While there
 * are so many members, newcomers are summed as one more, EXPORTED_OTHERS. */
#define EXPORTED_TENANTS_MAX 10000
#define EXPORTED_OTHERS "(others)"

struct exported_tenant {
	struct tenant tenant;        /* In valid UTF-8, with an id of the exported's own. */
	int64_t counts[COUNT_KINDS]; /* Sums of what was measured; UNKNOWN if nothing was. */
	struct vcpu *vcpus;          /* The same, by rising number. */
	size_t vcpu_count;
	struct device_io *devices; /* The same, by name. */
	size_t device_count;
	uint64_t waits[WAIT_BUCKETS];
	int64_t waits_ns; /* The sum of those waits; UNKNOWN if none was counted by length. */
	/* CPU time in intervals with a degradation, and what it would have been without. */
	int64_t compared_ns, baseline_ns;
	bool present;                     /* It has run, and not yet expired. */
	const struct tenant_state *state; /* NULL once the observer has forgotten it. */
	int64_t last_ns;                  /* watched_ns when it last ran. */
};

struct exported_tenants {
	const struct trace_header *header;
	struct observer *observer;
	struct exported_tenant **members; /* By rising id. */
	size_t member_count;
	int64_t intervals, watched_ns, lost_ns; /* Without the recalled past. */
	int64_t stolen_ns;                      /* The same; UNKNOWN if it was never measured. */
	struct moment latest;

	int64_t expire_ns;
	uint32_t last_id;
	void *by_names; /* A tsearch() tree of the members. */
};

/* A tenant expires when it has not run for expire_ns. The pointers are as for observer_new(). */
struct exported_tenants *exported_tenants_new(const struct trace_header *header,
					      const struct baselines *baselines, int64_t expire_ns);
void exported_tenants_free(struct exported_tenants *exported); /* Accepts NULL. */

/* Learns effects from the last past_ns of a trace, and counts nothing. Call it first. */
int exported_tenants_recall(struct exported_tenants *exported, struct trace_reader *trace,
			    int64_t past_ns, struct error *error);

void exported_tenants_add(struct exported_tenants *exported, const struct interval *interval);
