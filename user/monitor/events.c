#include "user/monitor/events.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "user/base/clock.h"
#include "user/base/memory.h"
#include "user/trace/interval.h"

#define CYCLES_PER_NS_MAX 10
#define RETIRED_PER_NS_MAX (16 * CYCLES_PER_NS_MAX)
#define RAW_PER_NS_MAX (256 * CYCLES_PER_NS_MAX) /* Some add a queue's length in every cycle. */

/* A slot has one time for all its events, though they are read one after another. */
#define SKEW_NS (100 * NS_PER_US)

/* Scaling a smaller share would turn a few stray counts into a spike. */
#define SHARE_MIN 0.01

const struct event event_cycles = { "cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES,
				    CYCLES_PER_NS_MAX, .never_zero = true };
const struct event event_instructions = { "instructions", PERF_TYPE_HARDWARE,
					  PERF_COUNT_HW_INSTRUCTIONS, RETIRED_PER_NS_MAX,
					  .never_zero = true };

/* clang-format off */
#define HARDWARE(name, id) \
	{ name, PERF_TYPE_HARDWARE, PERF_COUNT_HW_##id, .max_per_ns = RETIRED_PER_NS_MAX }
#define SOFTWARE(name, id) { name, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##id, .max_per_ns = 2 }
#define CACHE(name, cache, operation, result) \
	{ name, PERF_TYPE_HW_CACHE, PERF_COUNT_HW_CACHE_##cache | \
	  PERF_COUNT_HW_CACHE_OP_##operation << 8 | PERF_COUNT_HW_CACHE_RESULT_##result << 16, \
	  .max_per_ns = RETIRED_PER_NS_MAX }
#define CACHE_EVENTS(name, cache) \
	CACHE(name "-loads", cache, READ, ACCESS), \
	CACHE(name "-load-misses", cache, READ, MISS), \
	CACHE(name "-stores", cache, WRITE, ACCESS), \
	CACHE(name "-store-misses", cache, WRITE, MISS), \
	CACHE(name "-prefetches", cache, PREFETCH, ACCESS), \
	CACHE(name "-prefetch-misses", cache, PREFETCH, MISS)
/* clang-format on */

static const struct event named[] = {
	HARDWARE("cache-references", CACHE_REFERENCES),
	HARDWARE("cache-misses", CACHE_MISSES),
	HARDWARE("branches", BRANCH_INSTRUCTIONS),
	HARDWARE("branch-misses", BRANCH_MISSES),
	HARDWARE("bus-cycles", BUS_CYCLES),
	HARDWARE("ref-cycles", REF_CPU_CYCLES),
	HARDWARE("stalled-cycles-frontend", STALLED_CYCLES_FRONTEND),
	HARDWARE("stalled-cycles-backend", STALLED_CYCLES_BACKEND),
	CACHE_EVENTS("L1-dcache", L1D),
	CACHE_EVENTS("L1-icache", L1I),
	CACHE_EVENTS("LLC", LL),
	CACHE_EVENTS("dTLB", DTLB),
	CACHE_EVENTS("iTLB", ITLB),
	CACHE_EVENTS("branch", BPU),
	CACHE_EVENTS("node", NODE),
	SOFTWARE("cpu-clock", CPU_CLOCK),
	SOFTWARE("page-faults", PAGE_FAULTS),
	SOFTWARE("minor-faults", PAGE_FAULTS_MIN),
	SOFTWARE("major-faults", PAGE_FAULTS_MAJ),
};

static const struct event *find_named(const char *name)
{
	static const char *const aliases[][2] = {
		{ "cpu-cycles", "cycles" },
		{ "branch-instructions", "branches" },
		{ "idle-cycles-frontend", "stalled-cycles-frontend" },
		{ "idle-cycles-backend", "stalled-cycles-backend" },
		{ "faults", "page-faults" },
	};

	for (size_t i = 0; i < COUNT_OF(aliases); i++)
		if (!strcasecmp(name, aliases[i][0]))
			name = aliases[i][1];
	for (size_t i = 0; i < COUNT_OF(named); i++)
		if (!strcasecmp(name, named[i].name))
			return &named[i];
	if (!strcasecmp(name, event_cycles.name))
		return &event_cycles;
	return strcasecmp(name, event_instructions.name) ? NULL : &event_instructions;
}

static bool is_raw(const char *name)
{
	const size_t digits = *name ? strspn(name + 1, "0123456789abcdefABCDEF") : 0;

	return (*name == 'r' || *name == 'R') && digits >= 1 && digits <= 16 && !name[1 + digits];
}

int event_parse(const char *name, struct event *out, struct error *error)
{
	const struct event *const known = find_named(name);

	if (known) {
		*out = *known;
		return 0;
	}
	if (!is_raw(name))
		return fail(error, -EINVAL,
			    "no event '%s'; give a name such as cache-misses, LLC-load-misses, "
			    "branch-misses or cpu-clock, or a raw code such as r01c4",
			    name);
	*out = (struct event){ .type = PERF_TYPE_RAW,
			       .config = strtoull(name + 1, NULL, 16),
			       .max_per_ns = RAW_PER_NS_MAX };
	snprintf(out->name, sizeof(out->name), "r%" PRIx64, out->config);
	return 0;
}

/* A difference that wrapped is huge, and so fails one of these. */
static bool is_plausible(const struct event *event, const struct event_sum *sum,
			 uint64_t enabled_ns)
{
	const double counted_ns = (double)enabled_ns - (double)sum->missed_ns;

	if (enabled_ns > INT64_MAX || counted_ns < -SKEW_NS)
		return false;
	if (event->never_zero && !event->guest_only && !sum->count && counted_ns > SKEW_NS)
		return false;
	return (double)sum->count <= event->max_per_ns * (counted_ns + SKEW_NS);
}

void events_add(const struct event *events, size_t count, const struct slot *slot,
		struct slot *sums)
{
	sums->unread |= slot->unread;
	sums->ran |= slot->ran;
	sums->enabled_ns += slot->enabled_ns;
	for (size_t i = 0; i < count; i++) {
		if (!is_plausible(&events[i], &slot->events[i], slot->enabled_ns))
			sums->unread |= 1u << i;
		sums->events[i].count += slot->events[i].count;
		sums->events[i].missed_ns += slot->events[i].missed_ns;
	}
}

int64_t events_total(const struct slot *sums, size_t position, double *share)
{
	const struct event_sum *const sum = &sums->events[position];
	double counted;

	if (sums->unread & 1u << position || !(sums->ran & 1u << position) || !sums->enabled_ns)
		return UNKNOWN;
	counted = 1 - (double)sum->missed_ns / (double)sums->enabled_ns;
	if (counted < SHARE_MIN)
		return UNKNOWN;
	*share = counted;
	return llround((double)sum->count / counted);
}
