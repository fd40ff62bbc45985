#include "tests/user/analysis/blame/stage.h"

#include <math.h>

#include "user/base/clock.h"

static struct cpu_place cpus[] = {
	{ 0, .cache = 0 }, { 1, .cache = 0 }, { 2, .cache = 1 }, { 3, .cache = 1 }
};

const struct trace_header stage_header = { .metric = METRIC_CPI, .cpus = cpus, .cpu_count = 4 };

static struct sample sample_of(const struct tenant *tenant, const struct part *part)
{
	struct sample sample = { .tenant = tenant, .places = part->places ? part->places : 1 };

	for (size_t i = 0; i < COUNT_KINDS; i++)
		sample.counts[i] = UNKNOWN;
	sample.counts[COUNT_CPU_NS] = llround(part->cpus * NS_PER_S);
	sample.counts[COUNT_WAIT_NS] = llround(part->wait * NS_PER_S);
	sample.counts[COUNT_THROTTLED_NS] = llround(part->throttled * NS_PER_S);
	if (part->cpi) {
		sample.counts[COUNT_CYCLES] = llround(part->cpi * 1e9);
		sample.counts[COUNT_INSTRUCTIONS] = 1000000000;
	}
	return sample;
}

const struct interval *stage_interval(script *play, int tick)
{
	static const struct tenant tenants[ACTORS] = {
		{ .id = 1, .name = "victim", .kind = "vm" },
		{ .id = 2, .name = "rival", .kind = "vm" },
		{ .id = 3, .name = "bystander", .kind = "vm" },
	};
	static struct sample samples[ACTORS];
	static struct interval interval;
	struct part parts[ACTORS] = { 0 };

	play(tick, parts);
	interval = (struct interval){ .start_ns = tick * NS_PER_S,
				      .duration_ns = NS_PER_S,
				      .samples = samples };
	for (size_t actor = 0; actor < ACTORS; actor++)
		if (parts[actor].cpus)
			samples[interval.sample_count++] =
				sample_of(&tenants[actor], &parts[actor]);
	return &interval;
}

struct observer *stage_observe(script *play, int ticks, const struct baselines *baselines)
{
	struct observer *const observer = observer_new(&stage_header, baselines);

	for (int tick = 0; tick < ticks; tick++)
		observer_add(observer, stage_interval(play, tick));
	return observer;
}

const struct tenant_state *stage_state(const struct observer *observer, enum actor actor)
{
	size_t count;
	const struct tenant_state *const states = observer_states(observer, &count);

	for (size_t i = 0; i < count; i++)
		if (states[i].tenant->id == actor + 1)
			return &states[i];
	return NULL;
}
