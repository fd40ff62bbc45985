#include "user/trace/perf_events.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "user/base/error.h"
#include "user/base/memory.h"

#define BASE_SIZE 128

/* The modifiers that change what is counted, a bit each in this order. */
#define SCOPES "ukhGHI"
#define SCOPE_USER 1u
#define SCOPE_KERNEL 2u

/* Where a file has several for one count, the first is taken. */
static const struct alias {
	const char *name;
	enum count count;
} aliases[] = {
	{ "cycles", COUNT_CYCLES },
	{ "cpu-cycles", COUNT_CYCLES },
	{ "cpu_cycles", COUNT_CYCLES },
	{ "cpu_clk_unhalted.thread", COUNT_CYCLES },
	{ "cpu_clk_unhalted.thread_p", COUNT_CYCLES },
	{ "cpu_clk_unhalted.core", COUNT_CYCLES },
	{ "ls_not_halted_cyc", COUNT_CYCLES },
	{ "instructions", COUNT_INSTRUCTIONS },
	{ "inst_retired", COUNT_INSTRUCTIONS },
	{ "inst_retired.any", COUNT_INSTRUCTIONS },
	{ "inst_retired.any_p", COUNT_INSTRUCTIONS },
	{ "ex_ret_instr", COUNT_INSTRUCTIONS },
	{ "task-clock", COUNT_CPU_NS },
	{ "cpu-clock", COUNT_CPU_NS },
	{ "context-switches", COUNT_SWITCHES },
	{ "cs", COUNT_SWITCHES },
};

/* "cpu_core/cycles/u", "cpu_core/cycles:u/" and "cycles:u [cpu_core]" all have the base "cycles".
 */
struct spelling {
	char base[BASE_SIZE];
	const char *pmu; /* Not terminated. NULL unless it is a CPU's. */
	unsigned scope;
	const struct alias *alias; /* Or NULL. */
};

static bool is_cpu_pmu(const char *name)
{
	return !strncmp(name, "cpu", 3) || !strncmp(name, "armv", 4) || !strncmp(name, "apple_", 6);
}

static unsigned scope_of(const char *modifiers)
{
	unsigned scope = 0;

	for (size_t i = strspn(modifiers, PERF_MODIFIERS); i--;)
		if (strchr(SCOPES, modifiers[i]))
			scope |= 1u << strcspn(SCOPES, (char[]){ modifiers[i], '\0' });
	return scope;
}

static struct spelling spelling_of(const char *name)
{
	const char *const open = strchr(name, '/'), *const close = strrchr(name, '/');
	const char *const bracket = strstr(name, " [");
	struct spelling spelling = { 0 };
	size_t length = strlen(name);
	char *colon;

	if (open != close && is_cpu_pmu(name)) {
		spelling.pmu = name;
		spelling.scope = scope_of(close + 1 + (close[1] == ':'));
		name = open + 1;
		length = close - name;
	} else if (bracket && is_cpu_pmu(bracket + 2)) {
		spelling.pmu = bracket + 2;
		length = bracket - name;
	}
	snprintf(spelling.base, sizeof(spelling.base), "%.*s", (int)length, name);
	while ((colon = strrchr(spelling.base, ':')) &&
	       !colon[1 + strspn(colon + 1, PERF_MODIFIERS)]) {
		spelling.scope |= scope_of(colon + 1);
		*colon = '\0';
	}
	for (size_t i = 0; i < COUNT_OF(aliases); i++)
		if (!strcasecmp(spelling.base, aliases[i].name))
			spelling.alias = &aliases[i];
	return spelling;
}

static size_t length_before_modifiers(const char *name)
{
	const size_t whole = strlen(name);
	size_t length = whole;

	while (length && strchr(PERF_MODIFIERS, name[length - 1]))
		length--;
	return length && strchr(":/", name[length - 1]) ? length : whole;
}

int perf_event_compare(const char *a, const char *b)
{
	const int order = strcasecmp(a, b);

	return order ?: strcmp(a + length_before_modifiers(a), b + length_before_modifiers(b));
}

enum count perf_event_count(const char *name)
{
	const struct alias *const alias = spelling_of(name).alias;

	return alias ? alias->count : COUNT_EVENT;
}

struct choice {
	struct perf_event *events;
	struct spelling *spellings;
	size_t count;
};

static bool is_candidate(const struct choice *choice, size_t i, enum count count)
{
	const struct alias *const alias = choice->spellings[i].alias;

	return choice->events[i].counted && alias && alias->count == count;
}

static bool has_scope(const struct choice *choice, enum count count, unsigned scope)
{
	for (size_t i = 0; i < choice->count; i++)
		if (is_candidate(choice, i, count) && choice->spellings[i].scope == scope)
			return true;
	return false;
}

/* The scope in which both counts were taken, and no modifier if possible; -1 if there is none. */
static int common_scope(const struct choice *choice, enum count a, enum count b)
{
	for (unsigned scope = 0; scope < 1u << strlen(SCOPES); scope++)
		if (has_scope(choice, a, scope) && has_scope(choice, b, scope))
			return (int)scope;
	return -1;
}

/* Whether the two count the same thing on some core, so that their sum would be too much. */
static bool overlap(const struct spelling *a, const struct spelling *b)
{
	return a->scope == b->scope &&
	       (!a->pmu || !b->pmu || !strncmp(a->pmu, b->pmu, strcspn(a->pmu, "/]") + 1));
}

static void take_scope(const struct choice *choice, enum count count, unsigned scope)
{
	for (const struct alias *alias = aliases; alias < aliases + COUNT_OF(aliases); alias++) {
		for (size_t i = 0; i < choice->count; i++) {
			const struct spelling *const spelling = &choice->spellings[i];
			bool wanted = is_candidate(choice, i, count) && spelling->alias == alias &&
				      spelling->scope == scope;

			for (size_t j = 0; wanted && j < choice->count; j++)
				wanted = choice->events[j].count != count ||
					 !overlap(spelling, &choice->spellings[j]);
			if (wanted)
				choice->events[i].count = count;
		}
	}
}

/* Gives a and b, which may be one count, their events. False if they share no scope. */
static bool take_counts(const struct choice *choice, enum count a, enum count b)
{
	const int scope = common_scope(choice, a, b);

	if (scope < 0)
		return false;
	take_scope(choice, a, scope);
	take_scope(choice, b, scope);
	if (scope == SCOPE_USER && has_scope(choice, a, SCOPE_KERNEL) &&
	    has_scope(choice, b, SCOPE_KERNEL)) {
		take_scope(choice, a, SCOPE_KERNEL);
		take_scope(choice, b, SCOPE_KERNEL);
	}
	return true;
}

static enum metric take_cpi(const struct choice *choice)
{
	bool cycles, instructions;

	if (take_counts(choice, COUNT_CYCLES, COUNT_INSTRUCTIONS))
		return METRIC_CPI;
	cycles = take_counts(choice, COUNT_CYCLES, COUNT_CYCLES);
	instructions = take_counts(choice, COUNT_INSTRUCTIONS, COUNT_INSTRUCTIONS);
	if (cycles && instructions) {
		say("cotenant: cycles and instructions have different modifiers, which skews the "
		    "CPI");
		return METRIC_CPI;
	}
	say("cotenant: perf did not count both cycles and instructions, so there is no CPI");
	return METRIC_NONE;
}

static void take_further(struct perf_event *event, struct legend *legend)
{
	if (event->fractional) {
		say("cotenant: left out %s, which is not a count", event->name);
	} else if (legend->event_count == EXTRA_EVENTS_MAX) {
		say("cotenant: left out %s; a trace holds %d further events", event->name,
		    EXTRA_EVENTS_MAX);
	} else {
		event->count = COUNT_EVENT + legend->event_count;
		legend->event_names[legend->event_count++] = xstrdup(event->name);
	}
}

void perf_events_assign(struct perf_event *events, size_t count, struct legend *legend)
{
	const struct choice choice = { events, xcalloc(count, sizeof(struct spelling)), count };

	for (size_t i = 0; i < count; i++) {
		choice.spellings[i] = spelling_of(events[i].name);
		events[i].count = COUNT_KINDS;
	}
	*legend = (struct legend){ .metric = take_cpi(&choice) };
	take_counts(&choice, COUNT_CPU_NS, COUNT_CPU_NS);
	take_counts(&choice, COUNT_SWITCHES, COUNT_SWITCHES);
	for (size_t i = 0; i < count; i++) {
		if (events[i].count != COUNT_KINDS)
			events[i].hybrid = choice.spellings[i].pmu &&
					   strncmp(choice.spellings[i].pmu, "cpu/", 4) != 0;
		else if (events[i].counted)
			take_further(&events[i], legend);
	}
	free(choice.spellings);
}
