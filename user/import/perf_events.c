#include "user/import/perf_events.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "user/base/memory.h"
#include "user/base/text.h"

#define BASE_SIZE 128

/* The modifiers that change what is counted, a bit each in this order. */
#define SCOPES "ukhGHI"
#define SCOPE_USER 1u
#define SCOPE_KERNEL 2u
#define SCOPE_HYPERVISOR 4u
#define SCOPE_GUEST 8u
#define SCOPE_HOST 16u
#define SCOPE_COUNT (1u << (sizeof(SCOPES) - 1))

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
 * An event of a device, such as "arm_dsu_0/cycles/", keeps its whole name. */
struct spelling {
	char base[BASE_SIZE];
	char core_kind[BASE_SIZE]; /* Its PMU, if that may serve only some of the cores; or "". */
	unsigned scope;
	const struct alias *alias; /* Or NULL. */
};

/* Returns false for a device's. */
static bool take_pmu(struct spelling *spelling, const char *text)
{
	static const char *const of_all_cores[] = { "cpu", "cpum_cf", "default_core", "software",
						    "tool" };
	static const char *const of_some_cores[] = { "cpu_", "armv", "apple_" };
	const size_t length = strcspn(text, "/]");

	for (size_t i = 0; i < COUNT_OF(of_all_cores); i++)
		if (length == strlen(of_all_cores[i]) &&
		    text_starts_any_case(text, of_all_cores[i]))
			return true;
	for (size_t i = 0; i < COUNT_OF(of_some_cores); i++)
		if (text_starts_any_case(text, of_some_cores[i]))
			snprintf(spelling->core_kind, BASE_SIZE, "%.*s", (int)length, text);
	return *spelling->core_kind;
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

	if (open != close && take_pmu(&spelling, name)) {
		spelling.scope = scope_of(close + 1 + (close[1] == ':'));
		name = open + 1;
		length = close - name;
	} else if (bracket && take_pmu(&spelling, bracket + 2)) {
		spelling.scope = scope_of(strstr(bracket, "]:") ? strstr(bracket, "]:") + 2 : "");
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

/* perf's default events have had either name. */
static const char *short_name(const char *name)
{
	return text_starts_any_case(name, "cpu-cycles") ? name + strlen("cpu-") : name;
}

int perf_event_compare(const char *a, const char *b)
{
	const int order = strcasecmp(short_name(a), short_name(b));

	return order ?: strcmp(a + length_before_modifiers(a), b + length_before_modifiers(b));
}

enum count perf_event_count(const char *name)
{
	const struct alias *const alias = spelling_of(name).alias;

	return alias ? alias->count : COUNT_EVENT;
}

bool perf_event_is_duration(const char *name)
{
	return !strcasecmp(spelling_of(name).base, "duration_time");
}

bool perf_event_is_of_tool(const char *name)
{
	const struct spelling spelling = spelling_of(name);

	return !strcasecmp(spelling.base, "duration_time") ||
	       !strcasecmp(spelling.base, "user_time") || !strcasecmp(spelling.base, "system_time");
}

static bool is_of_cpi(enum count count)
{
	return count == COUNT_CYCLES || count == COUNT_INSTRUCTIONS;
}

static bool is_guest_only(unsigned scope)
{
	return (scope & (SCOPE_GUEST | SCOPE_HOST)) == SCOPE_GUEST;
}

bool perf_event_is_of_guest(const char *name)
{
	const struct spelling spelling = spelling_of(name);

	return spelling.alias && is_of_cpi(spelling.alias->count) && is_guest_only(spelling.scope);
}

/* Adds to the header's modes. User and kernel together are taken for all privilege levels. */
static void name_modes(struct trace_header *header, const char *prefix, unsigned scope)
{
	static const char *const names[] = { "user",      "kernel", "hypervisor",
					     MODES_GUEST, "host",   "non-idle" };
	const char *gap = prefix;

	if (scope & SCOPE_USER && scope & SCOPE_KERNEL)
		scope &= ~(SCOPE_USER | SCOPE_KERNEL | SCOPE_HYPERVISOR);
	if (scope & SCOPE_GUEST && scope & SCOPE_HOST)
		scope &= ~(SCOPE_GUEST | SCOPE_HOST);
	for (size_t i = 0; i < COUNT_OF(names); i++) {
		const size_t length = strlen(header->modes);

		if (scope ? !(scope >> i & 1) : i > 0)
			continue;
		snprintf(header->modes + length, sizeof(header->modes) - length, "%s%s", gap,
			 scope ? names[i] : MODES_ALL);
		gap = "-";
	}
}

struct event_choice {
	struct perf_event *events;
	struct spelling *spellings;
	size_t count;
	bool guest; /* It is made for the tenants that run one. */
};

static enum count *count_of(const struct event_choice *choice, size_t i)
{
	return &choice->events[i].counts[choice->guest];
}

static bool is_candidate(const struct event_choice *choice, size_t i, enum count count)
{
	const struct alias *const alias = choice->spellings[i].alias;

	return choice->events[i].counted && alias && alias->count == count;
}

static bool has_scope(const struct event_choice *choice, enum count count, unsigned scope)
{
	for (size_t i = 0; i < choice->count; i++)
		if (is_candidate(choice, i, count) && choice->spellings[i].scope == scope)
			return true;
	return false;
}

/* The scope in which both counts were taken, with as few modifiers as possible; -1 if there is
 * none. A VM's cost is its guest's, which perf may leave out unless it is asked for. */
static int common_scope(const struct event_choice *choice, enum count a, enum count b)
{
	const unsigned both = SCOPE_GUEST | SCOPE_HOST;
	int found = -1;

	for (unsigned scope = 0; scope < SCOPE_COUNT; scope++) {
		if (!has_scope(choice, a, scope) || !has_scope(choice, b, scope))
			continue;
		if (!(scope & both) && has_scope(choice, a, scope | both) &&
		    has_scope(choice, b, scope | both))
			continue;
		if (is_guest_only(scope) == (choice->guest && is_of_cpi(a)))
			return (int)scope;
		if (found < 0)
			found = (int)scope;
	}
	return found;
}

/* Whether the two count the same thing on some core, so that their sum would be too much. */
static bool overlap(const struct spelling *a, const struct spelling *b)
{
	return a->scope == b->scope &&
	       (!*a->core_kind || !*b->core_kind || !strcasecmp(a->core_kind, b->core_kind));
}

static void take_scope(const struct event_choice *choice, enum count count, unsigned scope)
{
	for (const struct alias *alias = aliases; alias < aliases + COUNT_OF(aliases); alias++) {
		for (size_t i = 0; i < choice->count; i++) {
			const struct spelling *const spelling = &choice->spellings[i];
			bool wanted = is_candidate(choice, i, count) && spelling->alias == alias &&
				      spelling->scope == scope;

			for (size_t j = 0; wanted && j < choice->count; j++)
				wanted = *count_of(choice, j) != count ||
					 !overlap(spelling, &choice->spellings[j]);
			if (wanted)
				*count_of(choice, i) = count;
		}
	}
}

/* Gives a and b, which may be one count, their events. Returns the scope of these, or -1 if they
 * share none. */
static int take_counts(const struct event_choice *choice, enum count a, enum count b)
{
	const int scope = common_scope(choice, a, b);
	const unsigned kernel = (unsigned)scope ^ (SCOPE_USER | SCOPE_KERNEL);

	if (scope < 0)
		return scope;
	take_scope(choice, a, scope);
	take_scope(choice, b, scope);
	if ((scope & (SCOPE_USER | SCOPE_KERNEL | SCOPE_HYPERVISOR)) != SCOPE_USER ||
	    !has_scope(choice, a, kernel) || !has_scope(choice, b, kernel))
		return scope;
	take_scope(choice, a, kernel);
	take_scope(choice, b, kernel);
	return scope | (int)SCOPE_KERNEL;
}

/* Each is -1 if it was not counted. */
struct scopes {
	int cycles, instructions;
};

static struct scopes take_named_counts(const struct event_choice *choice)
{
	const int scope = take_counts(choice, COUNT_CYCLES, COUNT_INSTRUCTIONS);

	take_counts(choice, COUNT_CPU_NS, COUNT_CPU_NS);
	take_counts(choice, COUNT_SWITCHES, COUNT_SWITCHES);
	if (scope >= 0)
		return (struct scopes){ scope, scope };
	return (struct scopes){ take_counts(choice, COUNT_CYCLES, COUNT_CYCLES),
				take_counts(choice, COUNT_INSTRUCTIONS, COUNT_INSTRUCTIONS) };
}

static void name_metric(struct trace_header *header, struct scopes guests, struct scopes others,
			struct error *error)
{
	if (guests.cycles < 0 || guests.instructions < 0) {
		note_warning(error,
			     "perf did not count both cycles and instructions, so there is no CPI");
		return;
	}
	header->metric = METRIC_CPI;
	name_modes(header, "", guests.cycles);
	if (guests.instructions != guests.cycles) {
		note_warning(
			error,
			"cycles and instructions have different modifiers, which skews the CPI");
		name_modes(header, "/", guests.instructions);
	}
	if (others.cycles != guests.cycles)
		name_modes(header, "-or-", others.cycles);
}

static enum count take_further(const struct perf_event *event, struct trace_header *header,
			       struct error *error)
{
	if (event->fractional) {
		note_warning(error, "left out %s, which is not a count", event->name);
	} else if (header->event_count == EXTRA_EVENTS_MAX) {
		note_warning(error, "left out %s; a trace holds %d further events", event->name,
			     EXTRA_EVENTS_MAX);
	} else {
		/* These two are also the names of the counts that another event took. */
		const bool taken =
			!strcmp(event->name, "cycles") || !strcmp(event->name, "instructions");

		header->event_names[header->event_count] =
			xasprintf("%s%s", taken ? "plain-" : "", event->name);
		return COUNT_EVENT + header->event_count++;
	}
	return COUNT_KINDS;
}

static bool is_one_family(const struct event_choice *choice, size_t i, size_t j)
{
	const struct spelling *const a = &choice->spellings[i], *const b = &choice->spellings[j];
	const enum count count = *count_of(choice, i), other = *count_of(choice, j);

	if (a->scope != b->scope || !*b->core_kind)
		return false;
	return count < COUNT_EVENT || other < COUNT_EVENT ? count == other
							  : !strcasecmp(a->base, b->base);
}

static void describe(const struct event_choice *choice, size_t i)
{
	const struct spelling *const spelling = &choice->spellings[i];
	struct perf_event *const event = &choice->events[i];
	const unsigned levels = spelling->scope & (SCOPE_USER | SCOPE_KERNEL | SCOPE_HYPERVISOR);

	event->may_idle = is_guest_only(spelling->scope) || (levels && !(levels & SCOPE_USER));
	for (size_t j = i + 1; *spelling->core_kind && j--;) {
		if (!strcasecmp(spelling->core_kind, choice->spellings[j].core_kind))
			event->core_kind = j + 1;
		if (is_one_family(choice, i, j))
			event->family = j;
	}
}

void perf_events_assign(struct perf_event *events, size_t count, size_t guests, size_t tenants,
			struct trace_header *header, struct error *error)
{
	struct event_choice choice = { events, xcalloc(count, sizeof(struct spelling)), count,
				       false };
	struct scopes of_guests, of_others;

	for (size_t i = 0; i < count; i++) {
		choice.spellings[i] = spelling_of(events[i].name);
		events[i].counts[false] = events[i].counts[true] = COUNT_KINDS;
	}
	of_others = take_named_counts(&choice);
	choice.guest = guests > 0;
	of_guests = choice.guest ? take_named_counts(&choice) : of_others;
	*header = (struct trace_header){ 0 };
	name_metric(header, of_guests, guests == tenants ? of_guests : of_others, error);
	for (size_t i = 0; i < count; i++) {
		if (events[i].counted && *count_of(&choice, i) == COUNT_KINDS)
			*count_of(&choice, i) = take_further(&events[i], header, error);
		if (events[i].counts[false] == COUNT_KINDS && *count_of(&choice, i) >= COUNT_EVENT)
			events[i].counts[false] = *count_of(&choice, i);
		describe(&choice, i);
	}
	free(choice.spellings);
}
