/* What this host can measure, why not the rest, and what to do about it. Nothing here prints. */
#pragma once

#include "user/monitor/pmu.h"
#include "user/run/guardian.h"

#define DOCTOR_CHECKS 15

/* What only the running kernel can tell. Each error is 0 or a negative errno. */
struct probes {
	int load_err;
	bool pins_events; /* See struct counters. */
	int perf_err;
	int service_perf_err; /* With only CAP_BPF and CAP_PERFMON; 0 if that cannot be tried. */
	struct pmu_trial trial;
	struct leftovers leftovers;
};

enum doctor_status {
	DOCTOR_OK,
	DOCTOR_WARNING, /* Watching works, with less or at a risk. */
	DOCTOR_FAILED,  /* Watching does not work. */
	DOCTOR_UNKNOWN, /* An earlier failure kept it from being checked. */
};

struct doctor_finding {
	const char *check;
	enum doctor_status verdict;
	char detail[160];
	const char *remedy;   /* NULL if there is nothing to do. */
	enum setting setting; /* Its name ends the remedy. */
};

struct probes doctor_probe(void);

/* Returns whether the host can be watched. root is put before every path: "" for this host. */
bool doctor_examine(const char *root, const struct probes *probes,
		    struct doctor_finding findings[DOCTOR_CHECKS]);
