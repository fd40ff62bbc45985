/* The options with which profile and corun measure running tenants. */
#pragma once

#include "user/cli/experiment.h"
#include "user/contention/visit_measure.h"

struct visiting_flags {
	struct option_list tenants, work_files, work_commands;
	struct precautions precautions;
	bool allow_pause;
};

/* clang-format off */
#define VISITING_DEFAULTS { .precautions = PRECAUTION_DEFAULTS }

#define VISITING_OPTIONS(flags) \
	PRECAUTION_OPTIONS((flags).precautions), \
	{ "allow-pause", 0, NULL, "Accept that the tenant is also paused, briefly and often", \
	  .flag = &(flags).allow_pause }, \
	{ "work-file", 0, "FILE", "With no PMU: where it counts its work; {} is its name", \
	  .list = &(flags).work_files }, \
	{ "work-command", 0, "SHELL", "...or what prints that count; $1 is its name", \
	  .list = &(flags).work_commands }
/* clang-format on */

/* Refuses flags that do not fit that many tenants, which may be none. */
int visiting_check(const struct visiting_flags *flags, size_t tenant_count);

/* visit_open() with what checked flags ask for. */
int visiting_open(const struct experiment_flags *experiment, const struct visiting_flags *flags,
		  struct visit *visit);

/* Profiles again the tenants that have drifted in a trace, among those that --tenant matches. */
int profile_stale(const struct experiment_flags *experiment, const struct visiting_flags *flags,
		  const char *trace);
