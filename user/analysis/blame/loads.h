/* The neighbours' loads, for longer than the history holds them, and when they changed. All victims
 * learn from the same few. Read the members freely. */
#pragma once

#include "user/analysis/blame/history.h"
#include "user/stats/effect.h"

/* A host has few tenants that move enough CPUs to matter, and each costs every victim time. */
#define CHANGING_MAX 64
#define STEADY_MAX 16

/* Below this many CPUs a tenant harms nobody, and its own cost is mostly that of waking up with
 * cold caches. */
#define ACTIVITY_MIN 0.05

struct changing_load {
	uint64_t key, places;
	float least, most;
	struct load_changes changes;
};

/* What a neighbour has used throughout the history. */
struct steady_load {
	uint64_t key, places;
	float cpus;
};

/* Starts zeroed. */
struct loads {
	struct load_ring **rings; /* By rising key. */
	size_t ring_count;

	/* The latest survey, which is made every few intervals. Its series end before this tick. */
	size_t surveyed;
	struct changing_load *changing; /* Those with the widest range. */
	size_t changing_count;
	struct steady_load steady[STEADY_MAX]; /* The greatest first. */
	size_t steady_count;
};

/* Takes in the history's latest interval. */
void loads_add(struct loads *loads, const struct history *history);
void loads_release(struct loads *loads);
