/* The options that profile and corun have in common. */
#pragma once

#include "user/base/clock.h"
#include "user/base/error.h"
#include "user/cli/options.h"
#include "user/contention/experiment/command_experiment.h"

struct experiment_flags {
	struct experiment_options common;
	unsigned sharing;
	uint64_t cpu, width;
	enum format format;
};

#define EXPERIMENT_DEFAULTS(budget)                                                                \
	{                                                                                          \
		.common.budget_ns = (budget), .common.limit_ns = 30 * NS_PER_S,                    \
		.sharing = SHARING_DEFAULT, .cpu = UINT64_MAX                                      \
	}

/* clang-format off */
#define EXPERIMENT_OPTIONS(flags) \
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
