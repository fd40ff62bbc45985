/* The events that perf stat names, and which of a sample's counts each becomes. */
#pragma once

#include "user/base/error.h"
#include "user/trace/header.h"

#define PERF_MODIFIERS "ukhpPGHSDIWebRX"

struct perf_event {
	char *name; /* As perf spells it. */
	size_t rows;
	bool counted;    /* In any row, as a whole number. */
	bool fractional; /* In Joules, MiB or the like. */
	bool of_guest;   /* It is cycles or instructions in guest mode alone. */

	/* Where it is added, for a tenant that runs no guest and for one that does; COUNT_KINDS for
	 * nowhere. */
	enum count counts[2];
	bool may_idle;    /* A busy tenant need not run in its modes at all. */
	size_t core_kind; /* Of a hybrid CPU, from 1; 0 if it counts on all. */
	size_t family;    /* Equal for one event on several kinds of core. */
};

/* Orders names. Letter case matters only in their modifiers, and cpu-cycles is cycles. */
int perf_event_compare(const char *a, const char *b);

/* The count that this name can stand for; COUNT_EVENT if it has none of its own. */
enum count perf_event_count(const char *name);

/* Whether it is of perf's own clocks, and that one which tells how long a run took. */
bool perf_event_is_of_tool(const char *name);
bool perf_event_is_duration(const char *name);

/* Whether it is cycles or instructions in guest mode alone. */
bool perf_event_is_of_guest(const char *name);

/* Says where each event is added, fills the header, and tells the user what is left out.
 * guests of the tenants run one. */
void perf_events_assign(struct perf_event *events, size_t count, size_t guests, size_t tenants,
			struct trace_header *header, struct error *error);
