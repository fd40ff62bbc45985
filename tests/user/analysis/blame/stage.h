/* An imagined host of four CPUs, on which tests act out intervals of one second. CPUs 0 and 1 share
 * one cache, and CPUs 2 and 3 another. */
#pragma once

#include "tests/support/support.h"
#include "user/analysis/blame/observer.h"

/* As tenants they are named so, in lower case, and have ids from 1. */
enum actor {
	VICTIM,
	RIVAL,
	BYSTANDER,
	ACTORS,
};

/* What an actor does in one interval. Without cpus it does not run; a cpi of 0 is not counted. */
struct part {
	double cpus, wait, throttled, cpi;
	uint64_t places; /* 0 is CPU 0. */
};

/* Fills in the zeroed parts for one interval. */
typedef void script(int tick, struct part parts[ACTORS]);

extern const struct trace_header stage_header;

/* It lasts until the next call. */
const struct interval *stage_interval(script *play, int tick);

/* The caller frees the observer. */
struct observer *stage_observe(script *play, int ticks, const struct baselines *baselines);

/* NULL if the observer does not know the actor. */
const struct tenant_state *stage_state(const struct observer *observer, enum actor actor);
