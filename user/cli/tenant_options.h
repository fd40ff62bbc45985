/* The options with which profile and corun measure running tenants. */
#pragma once

#include "user/base/error.h"
#include "user/cli/experiment_options.h"
#include "user/cli/trace_options.h"
#include "user/contention/experiment/tenant_measure.h"

struct tenant_flags {
	struct option_list names, work_files, work_commands;
	struct precautions precautions;
	bool allow_pause;
};

/* clang-format off */
#define TENANT_DEFAULTS { .precautions = PRECAUTION_DEFAULTS }

#define TENANT_OPTIONS(flags) \
	{ "dry-run", 0, NULL, "Only list the CPUs, memory, time and tenants affected", \
	  .flag = &(flags).precautions.dry_run }, \
	{ "allow-stress", 0, NULL, "Accept that running tenants are slowed down", \
	  .flag = &(flags).precautions.allow_stress }, \
	{ "allow-pause", 0, NULL, "Accept that the tenant is also paused, briefly and often", \
	  .flag = &(flags).allow_pause }, \
	{ "bystander-limit", 0, "SHARE", "Stop if another tenant is slowed by more (default: 25%)", \
	  .fraction = &(flags).precautions.bystander_limit }, \
	{ "work-file", 0, "FILE", "Without counters: where a tenant counts its work; {} is its name", \
	  .list = &(flags).work_files }, \
	{ "work-command", 0, "COMMAND", "A shell command that prints that count instead; $1 is its name", \
	  .list = &(flags).work_commands }
/* clang-format on */

/* Refuses flags that do not fit that many tenants, which may be none. */
int tenant_options_check(const struct tenant_flags *flags, size_t tenant_count,
			 struct error *error);

/* What checked flags ask for. It borrows from both. */
struct tenant_experiment_options tenant_options(const struct experiment_flags *experiment,
						const struct tenant_flags *flags);

/* Profiles again the tenants that have drifted in a trace, among those that --tenant matches. */
int profile_stale(const struct experiment_flags *experiment, const struct tenant_flags *flags,
		  const char *trace, const struct trace_options *span, struct error *error);
