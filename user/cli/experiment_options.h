/* The options that profile and corun have in common. */
#pragma once

#include "user/base/clock.h"
#include "user/cli/trace_options.h"
#include "user/contention/experiment/command_experiment.h"
#include "user/contention/experiment/tenant_measure.h"

struct experiment_flags {
	struct experiment_options common;
	unsigned sharing;
	uint64_t cpu, width;
	enum format format;
	/* For running tenants. */
	struct option_list tenants, work_files, work_commands;
	struct precautions precautions;
	bool allow_pause;
};

#define EXPERIMENT_DEFAULTS(budget)                                                                \
	{                                                                                          \
		.common.budget_ns = (budget), .common.limit_ns = 30 * NS_PER_S,                    \
		.sharing = SHARING_DEFAULT, .cpu = UINT64_MAX, .precautions = PRECAUTION_DEFAULTS  \
	}

/* clang-format off */
#define EXPERIMENT_OPTIONS(flags) \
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
	  .list = &(flags).work_commands }, \
	{ "sharing", 0, SHARING_CHOICES, "What the two share (default: what suits the host)", \
	  .choice = &(flags).sharing }, \
	{ "cpu", 0, "N", "The workload's CPU (default: chosen for it)", \
	  .number = &(flags).cpu, .max = CPU_SETSIZE - 1 }, \
	{ "timeout", 0, "DURATION", "Give up if one run takes longer (default: 30s)", \
	  .duration_ns = &(flags).common.limit_ns }, \
	{ "output", 'o', "TRACE", "Also record the phases", .is_output = true, \
	  .text = &(flags).common.trace }, \
	{ "force", 0, NULL, "Measure again what is saved, and replace TRACE", \
	  .flag = &(flags).common.force }, \
	OPTION_FORCE_COUNTERS(&(flags).common.force_counters, NULL), \
	OPTION_STORE(&(flags).common.store), \
	OPTION_FORMAT("text|csv|json", &(flags).format)
/* clang-format on */

struct experiment_options experiment_options(const struct experiment_flags *flags);

/* Refuses flags that do not fit that many tenants, which may be none. */
int tenant_options_check(const struct experiment_flags *flags, size_t tenant_count,
			 struct error *error);

/* What checked flags ask for. It borrows from them. */
struct tenant_experiment_options tenant_options(const struct experiment_flags *flags);
