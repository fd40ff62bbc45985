#include "user/analysis/blame/own_limit.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "user/base/clock.h"
#include "user/base/memory.h"
#include "user/base/text.h"

/* "20000 100000" is a fifth of a CPU. */
static double cpu_used(const char *value, const double use[COUNT_EVENT])
{
	char *period;
	const double quota = strtod(value, &period);

	return use[COUNT_CPU_NS] * strtod(period, NULL) / quota;
}

/* "8:0 rbps=max wbps=1000000 riops=max wiops=max", and so on for more devices. */
static double io_used(const char *value, const double use[COUNT_EVENT])
{
	static const struct {
		const char *key;
		enum count count;
	} rates[] = { { "rbps=", COUNT_READ_BYTES },
		      { "wbps=", COUNT_WRITTEN_BYTES },
		      { "iops=", COUNT_IO_REQUESTS } };
	double most = 0;

	for (size_t i = 0; i < COUNT_OF(rates); i++)
		for (const char *at = value; (at = strstr(at, rates[i].key)); at++) {
			const double rate = strtod(at + strlen(rates[i].key), NULL);

			if (rate > 0)
				most = fmax(most, use[rates[i].count] * NS_PER_S / rate);
		}
	return most;
}

static double memory_used(const char *value, const double use[COUNT_EVENT])
{
	return use[COUNT_MEMORY_BYTES] / strtod(value, NULL);
}

static const struct {
	const char *prefix; /* Of its limits' files. */
	double (*used)(const char *value, const double use[COUNT_EVENT]);
	double reached;
} resources[] = {
	[RESOURCE_CPU] = { "cpu.", cpu_used, 0 },
	/* The kernel lets I/O through in bursts, and reclaims memory in batches. */
	[RESOURCE_IO] = { "io.", io_used, 0.6 },
	[RESOURCE_MEMORY] = { "memory.", memory_used, 0.85 },
};

bool is_below_limit(const struct timeline *timeline, const struct limit *limit)
{
	const char *const cgroup = timeline->tenant.cgroup;
	const size_t length = strcmp(limit->cgroup, "/") ? strlen(limit->cgroup) : 0;

	return cgroup && !strncmp(cgroup, limit->cgroup, length) &&
	       (!cgroup[length] || cgroup[length] == '/');
}

static void add_use(double use[COUNT_EVENT], const struct timeline *timeline)
{
	for (enum count kind = 0; kind < COUNT_EVENT; kind++)
		use[kind] += timeline->recent[kind];
}

const struct limit *own_limit(const struct history *history, const struct timeline *timeline,
			      enum resource resource)
{
	const struct sample *const sample = timeline->sample;
	const char *const cgroup = timeline->tenant.cgroup;
	const struct limit *fullest = NULL;
	double most = resources[resource].reached;

	for (size_t i = 0; i < sample->limit_count; i++) {
		const struct limit *const limit = &sample->limits[i];
		const bool is_shared = !cgroup || strcmp(limit->cgroup, cgroup) != 0;
		double use[COUNT_EVENT] = { 0 }, used;

		if (!text_starts(limit->file, resources[resource].prefix))
			continue;
		add_use(use, timeline);
		for (size_t j = 0; is_shared && j < history->count; j++)
			if (history->timelines[j] != timeline &&
			    is_below_limit(history->timelines[j], limit))
				add_use(use, history->timelines[j]);
		used = resources[resource].used(limit->value, use);
		if (used >= most) {
			most = used;
			fullest = limit;
		}
	}
	return fullest;
}
