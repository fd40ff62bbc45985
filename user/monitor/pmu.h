/* The hardware that counts: which PMU a CPU has, and whether it works. Nothing here prints.
 * A root is put before the paths in /sys: "" for this host. */
#pragma once

#include "user/monitor/events.h"

/* The kernel's type for a CPU's own PMU if the host has several kinds of core, and else 0. */
uint32_t pmu_of_cpu(const char *root, int cpu);
size_t pmu_core_kinds(const char *root);

/* Whether KVM is loaded and has found the CPU able to run guests. */
bool pmu_has_guest_mode(const char *root);

/* KVM hands the whole PMU to guests, and starts no VM while a host event counts guest mode. */
bool pmu_is_mediated(const char *root);

/* Points attr at an event on a PMU from pmu_of_cpu(). */
void pmu_select(struct perf_event_attr *attr, const struct event *event, uint32_t pmu);

/* perf_event_open() with the rest of attr as given. Returns a descriptor or a negative errno. */
int pmu_open(struct perf_event_attr attr, const struct event *event, uint32_t pmu, int pid, int cpu,
	     int leader);

#define PMU_LOOP_INSTRUCTIONS 1000000

/* What cycles and instructions made of a loop of known length. */
struct pmu_trial {
	int cycles_err, instructions_err; /* From opening each. */
	bool scheduled;                   /* They got counters. */
	uint64_t cycles, instructions;
};

enum pmu_state {
	PMU_WORKS,
	PMU_REFUSED,
	PMU_ABSENT,
	PMU_BUSY,
	PMU_HALF_WORKING,
	PMU_MISCOUNTS,
};

struct pmu_problem {
	const char *cause, *remedy;
	enum setting setting; /* Its name ends the remedy. */
};

/* Counts only this thread, in user mode: it needs no capability and cannot disturb a VM. */
struct pmu_trial pmu_try(void);
enum pmu_state pmu_judge(const struct pmu_trial *trial);
struct pmu_problem pmu_problem(enum pmu_state state); /* Not for PMU_WORKS. */
