#include "user/contention/experiment/stressor_walk.h"

#include <limits.h>
#include <linux/mempolicy.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define HUGE_PAGE_BYTES (UINT64_C(2) << 20)
#define MAX_NODES 1024 /* The kernel's own limit. */

static void walk_sequentially(struct stressor_walk *walk, uint64_t visits)
{
	volatile struct line *const lines = walk->lines;
	const uint64_t count = walk->line_count;
	const bool writes = walk->writes;
	uint64_t at = walk->position;

	while (visits--) {
		if (writes)
			lines[at].stamp++;
		else
			(void)lines[at].zero;
		if (++at == count)
			at = 0;
	}
	walk->position = at;
}

/* A linear congruential generator modulo 2^bits takes every value once a period if its increment
 * is odd and its multiplier is 1 modulo 4 (Hull and Dobell). Scaled down to the number of lines,
 * it so reaches each of them, in an order without a stride. Each address also depends on the last
 * load, which keeps the core from running ahead as a prefetcher would. */
static void walk_randomly(struct stressor_walk *walk, uint64_t visits)
{
	volatile struct line *const lines = walk->lines;
	const uint64_t count = walk->line_count;
	const int bits = 64 - __builtin_clzll((count - 1) | 1);
	const uint64_t mask = (UINT64_C(1) << bits) - 1;
	const bool writes = walk->writes;
	uint64_t state = walk->position, loaded = 0;

	while (visits--) {
		state = (state * 0x9e3779b5 + 0x7f4a7c15) & mask;

		volatile struct line *line = &lines[(state * count >> bits) + loaded];

		loaded = line->zero;
		if (writes)
			line->stamp++;
	}
	walk->position = state;
}

void walk_on(struct stressor_walk *walk, uint64_t visits)
{
	if (walk->random)
		walk_randomly(walk, visits);
	else
		walk_sequentially(walk, visits);
}

static int bind_to_node(void *memory, size_t bytes, int node, struct error *error)
{
	unsigned long nodes[MAX_NODES / LONG_BIT] = { 0 };

	nodes[node / LONG_BIT] = 1UL << node % LONG_BIT;
	/* A container's seccomp filter may forbid the call. Then first touch decides, and the pages
	 * are filled by threads that are already pinned. */
	if (syscall(SYS_mbind, memory, bytes, MPOL_BIND, nodes, MAX_NODES + 1, 0) && errno != EPERM)
		return fail(error, last_error(), "cannot bind memory to NUMA node %d: %m", node);
	return 0;
}

static size_t mapped_bytes(uint64_t count)
{
	return (count * sizeof(struct line) + HUGE_PAGE_BYTES - 1) & -HUGE_PAGE_BYTES;
}

/* Huge pages, where the kernel has them, make the walk measure the caches and not the TLB, and
 * spread it evenly over the caches' sets. They need an aligned address. */
int lines_map(uint64_t count, int node, struct line **out, struct error *error)
{
	const size_t bytes = mapped_bytes(count);
	char *roomy = mmap(NULL, bytes + HUGE_PAGE_BYTES, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (roomy == MAP_FAILED)
		return fail(error, last_error(), "cannot map %zu MiB for a stressor: %m",
			    bytes >> 20);

	const size_t lead = -(uintptr_t)roomy % HUGE_PAGE_BYTES;
	void *lines = roomy + lead;
	const int err = node < 0 ? 0 : bind_to_node(lines, bytes, node, error);

	if (lead)
		munmap(roomy, lead);
	munmap(roomy + lead + bytes, HUGE_PAGE_BYTES - lead);
	if (err) {
		munmap(lines, bytes);
		return err;
	}
	madvise(lines, bytes, MADV_HUGEPAGE);
	*out = lines;
	return 0;
}

/* No two pages are alike, so neither the kernel nor a hypervisor can merge them. */
void lines_fill(struct line *lines, uint64_t count)
{
	for (uint64_t i = 0; i < count; i++)
		lines[i].stamp = (uintptr_t)&lines[i];
}

void lines_unmap(struct line *lines, uint64_t count)
{
	munmap(lines, mapped_bytes(count));
}
