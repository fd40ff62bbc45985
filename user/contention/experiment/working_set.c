#include "user/contention/experiment/working_set.h"

#include <math.h>
#include <sys/param.h>

#include "user/base/clock.h"
#include "user/contention/experiment/stressor_walk.h"
#include "user/host/free_memory.h"

#define LEAST_CACHE_BYTES (UINT64_C(256) << 10)
#define USUAL_MEMORY_BYTES (UINT64_C(256) << 20)
#define CACHED_LATENCY 0.5 /* As a share of the latency of memory. */
#define ATTEMPTS 2
#define BURSTS 8
#define BURST_LINES 2048
#define WARMING_LINES 262144 /* A slow walker holds less of a shared cache than a sweep does. */

uint64_t working_set_for_memory(uint64_t cache_bytes, uint64_t free_bytes)
{
	uint64_t bytes = USUAL_MEMORY_BYTES;

	while (bytes < 3 * cache_bytes)
		bytes *= 2;
	while (bytes > free_bytes / 4 && bytes > 4 * LEAST_CACHE_BYTES)
		bytes /= 2;
	return bytes;
}

/* Noise only ever adds time, so one quick attempt proves that a size fits. */
static bool fits(const struct latency_curve *curve, uint64_t bytes, double limit_ns)
{
	for (int attempt = 0; attempt < ATTEMPTS; attempt++)
		if (curve->latency_ns(curve->context, bytes) < limit_ns)
			return true;
	return false;
}

uint64_t working_set_for_cache(const struct topology_cpu *cpu, uint64_t memory_bytes,
			       const struct latency_curve *curve)
{
	const uint64_t most =
		MIN(memory_bytes / 4, cpu->cache_bytes ? cpu->cache_bytes : UINT64_MAX);
	const double limit_ns = CACHED_LATENCY * curve->latency_ns(curve->context, memory_bytes);
	uint64_t bytes = LEAST_CACHE_BYTES;

	/* What stays within one core's cache presses on no other core, so that is always passed. */
	while (2 * bytes <= most &&
	       (bytes <= cpu->core_cache_bytes || fits(curve, 2 * bytes, limit_ns)))
		bytes *= 2;
	return bytes;
}

/* The least of several bursts, each too short for most preemptions to hit. */
static double measure_latency_ns(void *lines, uint64_t bytes)
{
	const uint64_t count = bytes / sizeof(struct line);
	struct stressor_walk sweep = { .lines = lines, .line_count = count };
	struct stressor_walk chase = { .lines = lines, .line_count = count, .random = true };
	double least_ns = INFINITY;

	walk_on(&sweep, count);
	walk_on(&chase, MIN(2 * count, WARMING_LINES));
	for (int burst = 0; burst < BURSTS; burst++) {
		const int64_t start_ns = monotonic_ns();

		walk_on(&chase, BURST_LINES);
		least_ns = fmin(least_ns, (double)(monotonic_ns() - start_ns) / BURST_LINES);
	}
	return least_ns;
}

int working_sets_find(const struct topology *topology, int id, struct working_sets *sets,
		      struct error *error)
{
	const struct topology_cpu *cpu;
	uint64_t memory_bytes, count;
	cpu_set_t usual, pinned;
	struct line *lines;
	int err = topology_require_cpu(topology, id, error);

	if (err)
		return err;
	cpu = topology_allowed_cpu(topology, id);
	pinned = cpu_set_of(id);
	if (sched_getaffinity(0, sizeof(usual), &usual) ||
	    sched_setaffinity(0, sizeof(pinned), &pinned))
		return fail(error, last_error(), "cannot move to CPU %d to measure its caches: %m",
			    id);
	memory_bytes = working_set_for_memory(cpu->cache_bytes, free_memory_bytes(cpu->node));
	count = memory_bytes / sizeof(struct line);
	err = lines_map(count, cpu->node, &lines, error);
	if (!err) {
		const struct latency_curve curve = { measure_latency_ns, lines };

		lines_fill(lines, count);
		sets->cache_bytes = working_set_for_cache(cpu, memory_bytes, &curve);
		sets->memory_bytes = memory_bytes;
		sets->core_bytes = cpu->core_cache_bytes;
		lines_unmap(lines, count);
	}
	sched_setaffinity(0, sizeof(usual), &usual);
	return err;
}
