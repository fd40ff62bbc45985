/* A tenant that was running before an experiment, and runs on after it. It is never moved, and its
 * affinity is only read. */
#pragma once

#include "user/base/error.h"
#include "user/monitor/work_count.h"
#include "user/trace/header.h"

/* Where a tenant runs. */
struct cpu_use {
	cpu_set_t allowed; /* To its busy threads. */
	cpu_set_t seen;    /* In the survey. */
	int home;          /* Where its busiest thread ran last. */
	double demand;     /* The CPUs that it would keep busy if it never had to wait. */
};

struct running_tenant {
	struct tenant tenant;
	struct cpu_use where;
	struct work_count *work; /* NULL with CPI. The tenant owns it. */
	int pid;                 /* Of a VM without a cgroup of its own, or 0. */
	char *folder;            /* Otherwise, its cgroup's. */
	int control;             /* That folder's descriptor once it may be paused, or -1. */
};

/* The one tenant of a live survey that has this id or, if that is 0, matches the glob. Release
 * *out even after an error. */
int running_tenant_find(const struct interval *survey, const struct trace_header *header,
			const char *glob, uint32_t id, struct running_tenant *out,
			struct error *error);
void running_tenant_release(struct running_tenant *running);

/* Fails unless it can be paused, and without pausing any other tenant of the survey. */
int running_tenant_check_pause(const struct running_tenant *running, const struct interval *survey,
			       struct error *error);

/* Tells the guardian first, so that the tenant is resumed however this program ends. */
int running_tenant_allow_pause(struct running_tenant *running, const struct sandbox *sandbox,
			       struct error *error);

/* Fails if it has ended. */
int running_tenant_check_alive(const struct running_tenant *running, struct error *error);
