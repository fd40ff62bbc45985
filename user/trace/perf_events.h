/* The events that perf stat names, and which of a sample's counts each becomes. */
#pragma once

#include "user/trace/legend.h"

#define PERF_MODIFIERS "ukhpPGHSDIWebR"

struct perf_event {
	char *name;        /* As perf spells it. */
	size_t rows, line; /* The first that names it. */
	bool counted;      /* In any row, as a whole number. */
	bool fractional;   /* In Joules, MiB or the like. */
	enum count count;  /* Where it is added; COUNT_KINDS for nowhere. */
	bool hybrid;       /* It is one kind of core's part of its count. */
};

/* Orders names. Letter case matters only in their modifiers. */
int perf_event_compare(const char *a, const char *b);

/* The count that this name can stand for; COUNT_EVENT if it has none of its own. */
enum count perf_event_count(const char *name);

/* Sets each event's count and hybrid, fills the legend, and says what is left out. */
void perf_events_assign(struct perf_event *events, size_t count, struct legend *legend);
