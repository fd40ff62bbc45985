/* Perf events by name, and the arithmetic that turns their sums into counts. */
#pragma once

#include <linux/perf_event.h>
#include <linux/types.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "bpf/monitor.h"
#include "user/base/error.h"

#define EVENT_NAME_SIZE 32

struct event {
	char name[EVENT_NAME_SIZE]; /* One spelling for each event, whichever was asked for. */
	uint32_t type;              /* With config, as in struct perf_event_attr. */
	uint64_t config;
	uint32_t max_per_ns; /* More than any CPU can count. */
	bool never_zero;     /* Whatever runs makes it count. */
	bool guest_only;     /* It counts only while a VM's own code runs. */
};

extern const struct event event_cycles, event_instructions;

/* Takes perf's names, in any letter case, and raw codes such as r01c4. */
int event_parse(const char *name, struct event *out, struct error *error);

static inline bool event_is_hardware(const struct event *event)
{
	return event->type != PERF_TYPE_SOFTWARE;
}

/* Adds a slot's events to sums. An implausible count spoils its sum, as a failed read does. */
void events_add(const struct event *events, size_t count, const struct slot *slot,
		struct slot *sums);

/* The count at a position, scaled up by *share, the part of the time in which it had a counter.
 * UNKNOWN, with *share untouched, if the sum is spoiled or too little of it was counted. */
int64_t events_total(const struct slot *sums, size_t position, double *share);
