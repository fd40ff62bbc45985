/* The ways to limit a suspect, the gentlest first. A lever's position is the part of the suspect's
 * weight or use that it leaves, from 0 to 1. */
#pragma once

#include "user/analysis/blame/harms.h"
#include "user/host/cgroup.h"

enum lever_kind {
	LEVER_IDLE,
	LEVER_WEIGHT,
	LEVER_QUOTA,
	LEVER_IO,
	LEVER_KINDS,
};

/* What a suspect used just before it was limited. */
struct use {
	double cpus;
	double others_cpus;     /* On the same CPUs. */
	double victim_waits;    /* In seconds a second, for any neighbour. */
	double victim_log_cost; /* The mean; NAN if it is unknown. */
	double v1_period_us;    /* Of its quota, which version 1 keeps in another file. */
	char device[24];        /* "8:0", of the disk that it uses most; or empty. */
	double read_bytes, written_bytes, requests; /* In a second. */
};

struct use use_of(const struct history *history, const struct timeline *suspect,
		  const struct timeline *victim);

struct lever {
	const char *name;
	unsigned harms; /* A bit for each that it may relieve. */
	const char *controller;
	const char *v2_file, *v1_file;
	/* It only puts the suspect behind its siblings, and leaves it all spare time. */
	bool is_relative;
	/* The lowest position that leaves this share of the use; NAN if it has none. */
	double (*lowest)(const struct use *use, double floor);
	/* The file's value at a position. It is NULL unless that is tighter than the old one. */
	char *(*spell)(const char *old, const struct use *use, double position);
};

extern const struct lever levers[LEVER_KINDS];

/* The mount that has its controller, or NULL. */
const char *lever_mount(const struct lever *lever, const struct cgroup_mounts *mounts);

bool levers_share_controller(const struct lever *a, const struct lever *b);
