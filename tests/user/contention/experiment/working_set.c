/* Expected sizes follow by hand from the rules in docs/reference/experiments.md. */
#include "user/contention/experiment/working_set.h"

#include "tests/support/support.h"

#define MIB (UINT64_C(1) << 20)

static double step_latency_ns(void *share_bytes, uint64_t bytes)
{
	return bytes <= *(uint64_t *)share_bytes ? 25 : 100;
}

static uint64_t cache_set(uint64_t reported, uint64_t core, uint64_t share)
{
	const struct topology_cpu cpu = { .cache_bytes = reported, .core_cache_bytes = core };

	return working_set_for_cache(&cpu, 256 * MIB,
				     &(struct latency_curve){ step_latency_ns, &share });
}

Test(working_set, the_cache_set_is_the_share_that_the_host_gives)
{
	cr_expect_eq(cache_set(36 * MIB, MIB, 36 * MIB), 32 * MIB);
	cr_expect_eq(cache_set(36 * MIB, MIB, 5 * MIB), 4 * MIB);
	cr_expect_eq(cache_set(36 * MIB, MIB, MIB), 2 * MIB);
	cr_expect_eq(cache_set(MIB, MIB, 8 * MIB), MIB);
	cr_expect_eq(cache_set(0, 0, 12 * MIB), 8 * MIB);
	cr_expect_eq(cache_set(0, 0, 0), MIB / 4);
}

Test(working_set, the_memory_set_outgrows_the_cache_but_not_the_memory)
{
	cr_expect_eq(working_set_for_memory(36 * MIB, 65536 * MIB), 256 * MIB);
	cr_expect_eq(working_set_for_memory(300 * MIB, 65536 * MIB), 1024 * MIB);
	cr_expect_eq(working_set_for_memory(0, 400 * MIB), 64 * MIB);
}
