#include "user/analysis/blame/cpu_load.h"

struct caches caches_of(const struct legend *legend)
{
	struct caches caches = { 0 };
	int names[PLACES_MAX];

	for (size_t cpu = 0; cpu < legend->cpu_count; cpu++) {
		size_t i = 0;

		while (i < caches.count && names[i] != legend->cpus[cpu].cache)
			i++;
		if (i == PLACES_MAX)
			continue;
		if (i == caches.count)
			names[caches.count++] = legend->cpus[cpu].cache;
		caches.places[i] |= UINT64_C(1) << legend->cpus[cpu].place;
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

void crowd_add(struct crowd *crowd, uint64_t places, double cpus)
{
	double each;

	if (!places || !cpus)
		return;
	each = cpus / __builtin_popcountll(places);
	crowd->total += cpus;
	crowd->places |= places;
	for (; places; places &= places - 1)
		crowd->at[__builtin_ctzll(places)] += each;
}

double crowd_within(const struct crowd *crowd, uint64_t places)
{
	double sum = 0;

	places &= crowd->places;
	if (places == crowd->places)
		return crowd->total;
	for (; places; places &= places - 1)
		sum += crowd->at[__builtin_ctzll(places)];
	return sum;
}
