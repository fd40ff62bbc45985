#include "user/analysis/blame/cpu_load.h"

struct caches caches_of(const struct trace_header *header)
{
	struct caches caches = { 0 };
	int names[PLACES_MAX];

	for (size_t cpu = 0; cpu < header->cpu_count; cpu++) {
		size_t i = 0;

		while (i < caches.count && names[i] != header->cpus[cpu].cache)
			i++;
		if (i == PLACES_MAX)
			continue;
		if (i == caches.count)
			names[caches.count++] = header->cpus[cpu].cache;
		caches.places[i] |= UINT64_C(1) << header->cpus[cpu].place;
	}
	return caches;
}

uint64_t caches_reach(const struct caches *caches, uint64_t places)
{
	uint64_t reach = places;

	for (size_t i = 0; i < caches->count; i++)
		if (caches->places[i] & places)
			reach |= caches->places[i];
	return reach;
}

void cpu_load_add(struct cpu_load *load, uint64_t places, double cpus)
{
	double each;

	if (!places || !cpus)
		return;
	each = cpus / __builtin_popcountll(places);
	load->total += cpus;
	load->places |= places;
	for (; places; places &= places - 1)
		load->at[__builtin_ctzll(places)] += each;
}

double cpu_load_within(const struct cpu_load *load, uint64_t places)
{
	double sum = 0;

	places &= load->places;
	if (places == load->places)
		return load->total;
	for (; places; places &= places - 1)
		sum += load->at[__builtin_ctzll(places)];
	return sum;
}
