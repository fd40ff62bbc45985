/* Holds some tenants within targets by limiting others, and keeps only the limits that a trial
 * shows to help. docs/reference/protect.md gives the method. */
#pragma once

#include "user/analysis/blame/baseline.h"
#include "user/protect/restraint.h"

struct protect_options {
	/* Globs. A tenant that matches both lists is protected, and never limited. */
	const char *const *tenants, *const *may_limit;
	size_t tenant_count, may_limit_count;
	double max_wait, max_degradation, floor;
	uint64_t seed;
	void (*report)(const struct action *action, void *context);
	void *context;
};

struct protector;

/* All arguments are borrowed until protector_close(). Without a guardian it changes nothing. It
 * warns of each lever that the host lacks, and fails if it has none. Close *out even then. */
int protector_open(const struct protect_options *options, const struct trace_header *header,
		   const struct baselines *baselines, const struct cgroup_mounts *mounts,
		   struct guardian *guardian, struct protector **out, struct error *error);

/* Lifts every limit. Accepts NULL. */
void protector_close(struct protector *protector, struct error *error);

/* Takes the interval that has just ended, and sets the limits for the next. */
void protector_add(struct protector *protector, const struct interval *interval,
		   struct error *error);
