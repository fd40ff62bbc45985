/* What profile and corun have in common: their options, and how they print a measurement. */
#pragma once

#include "user/base/clock.h"
#include "user/base/error.h"
#include "user/cli/options.h"
#include "user/contention/experiment/command_measure.h"

struct experiment_flags {
	struct lab_options lab;
	unsigned sharing;
	uint64_t cpu, width;
	enum format format;
};

#define EXPERIMENT_DEFAULTS(budget)                                                                \
	{                                                                                          \
		.lab.budget_ns = (budget), .lab.limit_ns = 30 * NS_PER_S,                          \
		.sharing = SHARING_DEFAULT, .cpu = UINT64_MAX                                      \
	}

/* clang-format off */
#define EXPERIMENT_OPTIONS(flags) \
	{ "sharing", 0, SHARING_CHOICES, "What the two share (default: what suits the host)", \
	  .choice = &(flags).sharing }, \
	{ "cpu", 0, "N", "The workload's CPU (default: chosen for it)", \
	  .number = &(flags).cpu, .max = CPU_SETSIZE - 1 }, \
	{ "timeout", 0, "DURATION", "Give up if one run takes longer (default: 30s)", \
	  .duration_ns = &(flags).lab.limit_ns }, \
	{ "output", 'o', "TRACE", "Also record the phases", .text = &(flags).lab.trace }, \
	{ "force", 0, NULL, "Measure again what is saved, and replace TRACE", \
	  .flag = &(flags).lab.force }, \
	OPTION_FORCE_COUNTERS(&(flags).lab.force_counters, NULL), \
	OPTION_STORE(&(flags).lab.store), \
	OPTION_FORMAT("text|csv|json", &(flags).format)

/* The last columns of a row, which rows_measurement() fills. */
#define MEASUREMENT_COLUMNS(key) \
	{ key, "DEGRADATION", COLUMN_PERCENT, 1 }, \
	{ "low", "LOW", COLUMN_PERCENT, 1 }, \
	{ "high", "HIGH", COLUMN_PERCENT, 1 }, \
	{ "note", "NOTE", COLUMN_TEXT, 0 }
/* clang-format on */

struct lab_options experiment_options(const struct experiment_flags *flags);

/* lab_open() with those. */
int experiment_open(const struct experiment_flags *flags, struct lab *lab, struct error *error);

/* The members of a JSON result that say how it was measured. */
void rows_measurement(struct rows *rows, struct measurement measurement);
