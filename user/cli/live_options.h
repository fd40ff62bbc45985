/* The options of every command that runs the live monitor. */
#pragma once

#include "user/cli/trace_options.h"
#include "user/monitor/monitor.h"

struct live_options {
	struct monitor_options monitor;
	struct option_list cgroups, events;
	bool given; /* Any option that only a live host can obey. */
};

/* clang-format off */
#define LIVE_OPTIONS(flags) \
	{ "cgroup", 0, "PATH", "Only this cgroup, with all below it; may be repeated", \
	  .given = &(flags).given, .list = &(flags).cgroups }, \
	{ "leaves", 0, NULL, "Take each cgroup for a tenant, without summing them", \
	  .given = &(flags).given, .flag = &(flags).monitor.leaves }, \
	{ "work-file", 0, "FILE", "Where a tenant counts its work, for its cost; {} is its name", \
	  .given = &(flags).given, .text = &(flags).monitor.work.file }, \
	{ "work-command", 0, "COMMAND", "A shell command that prints that count instead; $1 is its name", \
	  .given = &(flags).given, .text = &(flags).monitor.work.command }, \
	{ "event", 'e', "NAME", "Also count cache-misses, cpu-clock, r01c4...; may be repeated", \
	  .given = &(flags).given, .list = &(flags).events }, \
	{ "guest-only", 0, NULL, "Count hardware events only while a VM's own code runs", \
	  .given = &(flags).given, .flag = &(flags).monitor.counters.guest_only }, \
	{ "no-counters", 0, NULL, "Take no hardware counters", \
	  .given = &(flags).given, .flag = &(flags).monitor.counters.no_counters }, \
	{ "isolated-cpus", 0, NULL, "Count events on nohz_full CPUs too, which interrupts them", \
	  .given = &(flags).given, .flag = &(flags).monitor.counters.isolated_cpus }, \
	OPTION_FORCE_COUNTERS(&(flags).monitor.counters.forced, &(flags).given)
/* clang-format on */

/* For a command that takes either a trace or this host: refuses the options of the other. */
int live_options_check(const struct live_options *flags, const struct trace_options *selection,
		       bool live, struct error *error);

/* monitor_open() with what the flags ask for. Close *out even after an error. */
int live_options_open(const struct live_options *flags, struct monitor **out, struct error *error);
