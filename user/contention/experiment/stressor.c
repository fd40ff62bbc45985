#include "user/contention/experiment/stressor.h"

#include <inttypes.h>
#include <limits.h>
#include <linux/futex.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <strings.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "user/base/interrupt.h"
#include "user/contention/experiment/stressor_walk.h"
#include "user/host/free_memory.h"

#define BATCH_LINES 256
#define LIVENESS_CHECK_NS (50 * NS_PER_MS)
#define PATIENCE_S 30 /* Faulting in gigabytes on a busy host takes seconds. */

/* An order is a stressor or one of these. */
enum {
	ORDER_QUIT = STRESSOR_IDLE + 1,
	ORDER_NONE
};

static const struct kind {
	const char *name;
	bool fits_cache, random, writes;
} kinds[] = {
	[STRESSOR_CSR] = { "csr", .fits_cache = true },
	[STRESSOR_CRR] = { "crr", .fits_cache = true, .random = true },
	[STRESSOR_CSW] = { "csw", .fits_cache = true, .writes = true },
	[STRESSOR_CRW] = { "crw", .fits_cache = true, .random = true, .writes = true },
	[STRESSOR_MSR] = { .name = "msr" },
	[STRESSOR_MRR] = { "mrr", .random = true },
	[STRESSOR_MSW] = { "msw", .writes = true },
	[STRESSOR_MRW] = { "mrw", .random = true, .writes = true },
	[STRESSOR_IDLE] = { .name = "idle" },
};

struct worker {
	/* Apart from the other threads' counters, even where lines are prefetched in pairs. */
	_Alignas(128) _Atomic uint64_t operations;
	atomic_uint obeying; /* A futex: the last order that it took up. */
	int cpu;
	/* These mean something only in the process that started the group. */
	struct stressor_group *group;
	struct line *lines;
	pthread_t thread;
};

struct stressor_group {
	atomic_uint order; /* A futex. */
	atomic_int pid;    /* Of the process that started the group, or 0. */
	atomic_int start_error;
	unsigned width, started;
	int node;
	uint64_t cache_lines, memory_lines; /* For each thread. The first are part of the second. */
	struct worker workers[];
};

const char *stressor_name(enum stressor stressor)
{
	return kinds[stressor].name;
}

int stressor_parse(const char *name, enum stressor *stressor, struct error *error)
{
	for (enum stressor each = 0; each < STRESSOR_COUNT; each++) {
		if (!strcasecmp(name, kinds[each].name)) {
			*stressor = each;
			return 0;
		}
	}
	return fail(error, -EINVAL,
		    "'%s' is not a stressor; choose csr, crr, csw, crw, msr, mrr, msw or mrw",
		    name);
}

bool stressor_fits_cache(enum stressor stressor)
{
	return kinds[stressor].fits_cache;
}

/* Sleeps if *word still is value; it may return early. */
static void await_change(atomic_uint *word, unsigned value, const struct timespec *timeout)
{
	syscall(SYS_futex, word, FUTEX_WAIT, value, timeout, NULL, 0);
}

static void announce(atomic_uint *word, unsigned value)
{
	*word = value;
	syscall(SYS_futex, word, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
}

static uint64_t lines_walked(const struct stressor_group *group, enum stressor stressor)
{
	return kinds[stressor].fits_cache ? group->cache_lines : group->memory_lines;
}

static uint64_t lines_mapped(const struct stressor_group *group)
{
	return group->cache_lines > group->memory_lines ? group->cache_lines : group->memory_lines;
}

static void stress(struct worker *worker, enum stressor stressor, struct stressor_walk *walk)
{
	const struct stressor_group *group = worker->group;
	uint64_t operations = worker->operations;

	while (atomic_load_explicit(&group->order, memory_order_relaxed) == stressor) {
		walk_on(walk, BATCH_LINES);
		operations += BATCH_LINES;
		/* Relaxed: a fence would wait for the very stores that are to pile up. */
		atomic_store_explicit(&worker->operations, operations, memory_order_relaxed);
	}
}

static void *work(void *argument)
{
	struct worker *worker = argument;
	struct stressor_group *group = worker->group;
	/* Each resumes where it stopped: if short phases began afresh, those of a memory stressor
	 * would cover the same few lines, which the cache would keep. */
	struct stressor_walk walks[STRESSOR_COUNT];

	for (enum stressor each = 0; each < STRESSOR_COUNT; each++)
		walks[each] = (struct stressor_walk){ .lines = worker->lines,
						      .line_count = lines_walked(group, each),
						      .random = kinds[each].random,
						      .writes = kinds[each].writes };
	lines_fill(worker->lines, lines_mapped(group));
	for (unsigned order; (order = group->order) != ORDER_QUIT;) {
		announce(&worker->obeying, order);
		if (order == STRESSOR_IDLE)
			await_change(&group->order, order, NULL);
		else
			stress(worker, order, &walks[order]);
	}
	return NULL;
}

/* Each thread has its own core's cache to itself, and an equal part of the rest. */
static uint64_t lines_per_thread(uint64_t bytes, uint64_t core_bytes, unsigned width)
{
	const uint64_t own = core_bytes < bytes ? core_bytes : bytes;
	const uint64_t lines = (own + (bytes - own) / width) / sizeof(struct line);

	return lines ? lines : 1;
}

static size_t group_bytes(unsigned width)
{
	return sizeof(struct stressor_group) + width * sizeof(struct worker);
}

static int check_size(const struct stressor_group *group, struct error *error)
{
	const uint64_t thread_bytes = lines_mapped(group) * sizeof(struct line);
	const uint64_t free_bytes = free_memory_bytes(group->node);

	if (thread_bytes > free_bytes / group->width)
		return fail(error, -ENOMEM,
			    "a working set of %" PRIu64 " MiB does not fit in the %" PRIu64
			    " MiB that are free; free some memory or use a smaller size",
			    thread_bytes * group->width >> 20, free_bytes >> 20);
	if (thread_bytes > WALK_MAX_BYTES)
		return fail(error, -E2BIG, "one thread walks at most %zu GiB; use more threads",
			    WALK_MAX_BYTES >> 30);
	return 0;
}

int stressor_group_create(const struct stressor_group_plan *plan, struct stressor_group **out,
			  struct error *error)
{
	const struct working_sets *sets = &plan->sets;
	const unsigned width = CPU_COUNT(&plan->cpus);
	struct stressor_group *group;
	int err;

	if (!width)
		return fail(error, -EINVAL, "a stressor needs at least one CPU");
	group = mmap(NULL, group_bytes(width), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
		     -1, 0);
	if (group == MAP_FAILED)
		return fail(error, last_error(), "cannot map memory to steer the stressor: %m");
	group->order = STRESSOR_IDLE;
	group->node = plan->node;
	group->cache_lines = lines_per_thread(sets->cache_bytes, sets->core_bytes, width);
	group->memory_lines = lines_per_thread(sets->memory_bytes, sets->core_bytes, width);
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
		if (!CPU_ISSET(cpu, &plan->cpus))
			continue;

		struct worker *worker = &group->workers[group->width++];

		worker->obeying = ORDER_NONE;
		worker->cpu = cpu;
		worker->group = group;
	}
	err = check_size(group, error);
	if (err)
		stressor_group_free(group);
	else
		*out = group;
	return err;
}

static int start_worker(struct stressor_group *group, struct worker *worker, struct error *error)
{
	const cpu_set_t cpu = cpu_set_of(worker->cpu);
	pthread_attr_t attributes;
	sigset_t signals;
	int err = lines_map(lines_mapped(group), group->node, &worker->lines, error);

	if (err)
		return err;
	sigfillset(&signals); /* So that Ctrl-C reaches the thread that waits for it. */
	pthread_attr_init(&attributes);
	pthread_attr_setaffinity_np(&attributes, sizeof(cpu), &cpu);
	pthread_attr_setsigmask_np(&attributes, &signals);
	err = pthread_create(&worker->thread, &attributes, work, worker);
	pthread_attr_destroy(&attributes);
	if (!err)
		return 0;
	lines_unmap(worker->lines, lines_mapped(group));
	return fail(error, -err, "cannot start a stressor on CPU %d: %s", worker->cpu,
		    strerror(err));
}

int stressor_group_start(struct stressor_group *group, struct error *error)
{
	group->pid = getpid();
	for (; group->started < group->width; group->started++) {
		group->start_error = start_worker(group, &group->workers[group->started], error);
		if (group->start_error)
			break;
	}
	return group->start_error;
}

static void join_workers(struct stressor_group *group)
{
	while (group->started) {
		struct worker *worker = &group->workers[--group->started];

		pthread_join(worker->thread, NULL);
		lines_unmap(worker->lines, lines_mapped(group));
	}
}

int stressor_group_serve(struct stressor_group *group, struct error *error)
{
	const int err = stressor_group_start(group, error);

	if (err)
		announce(&group->order, ORDER_QUIT);
	join_workers(group);
	return err;
}

static int serve(void *group, struct error *error)
{
	return stressor_group_serve(group, error) ? 2 : 0;
}

int stressor_group_launch(const struct stressor_group_plan *plan, struct subgroup *subgroup,
			  struct stressor_group **group, struct child **process,
			  struct error *error)
{
	struct child_spec spec = { .name = STRESSORS_NAME, .function = serve, .cpus = &plan->cpus };
	int err = stressor_group_create(plan, group, error);

	if (err)
		return err;
	spec.argument = *group;
	err = child_start(subgroup, &spec, process, error);
	return err ? err : stressor_group_switch(*group, STRESSOR_IDLE, error);
}

/* Unlike kill(pid, 0), a pidfd also tells of a child that nobody has waited for yet. */
static bool has_ended(pid_t pid)
{
	struct pollfd process = { .fd = (int)syscall(SYS_pidfd_open, pid, 0), .events = POLLIN };
	bool ended;

	if (process.fd < 0)
		return errno == ESRCH;
	ended = poll(&process, 1, 0) > 0;
	close(process.fd);
	return ended;
}

static int await_worker(struct stressor_group *group, struct worker *worker, unsigned order,
			struct error *error)
{
	const int64_t deadline_ns = monotonic_ns() + PATIENCE_S * NS_PER_S;
	const struct timespec timeout = timespec_of(LIVENESS_CHECK_NS);

	for (unsigned obeying; (obeying = worker->obeying) != order;) {
		if (group->start_error)
			return group->start_error;
		if (group->pid && has_ended(group->pid))
			return fail(error, -ESRCH,
				    "the stressor has died; did the host run out of memory?");
		if (monotonic_ns() > deadline_ns)
			return fail(
				error, -ETIMEDOUT,
				"the stressor on CPU %d has not answered for %d s; is it frozen?",
				worker->cpu, PATIENCE_S);
		await_change(&worker->obeying, obeying, &timeout);
	}
	return 0;
}

int stressor_group_switch(struct stressor_group *group, enum stressor stressor, struct error *error)
{
	int err = 0;

	if (group->start_error)
		return group->start_error;
	announce(&group->order, stressor);
	for (unsigned i = 0; i < group->width && !err; i++)
		err = await_worker(group, &group->workers[i], stressor, error);
	return err;
}

int stressor_group_switch_warm(struct stressor_group *group, enum stressor stressor,
			       struct error *error)
{
	const int64_t deadline_ns = monotonic_ns() + WARM_UP_MAX_NS;
	const uint64_t warm = stressor_group_operations(group) + group->cache_lines * group->width;
	int err = stressor_group_switch(group, stressor, error);

	while (!err && kinds[stressor].fits_cache && stressor_group_operations(group) < warm &&
	       monotonic_ns() < deadline_ns)
		err = interruptible_poll(NULL, 0, monotonic_ns() + NS_PER_MS, error);
	return err;
}

uint64_t stressor_group_operations(const struct stressor_group *group)
{
	uint64_t sum = 0;

	for (unsigned i = 0; i < group->width; i++)
		sum += group->workers[i].operations;
	return sum;
}

uint64_t stressor_group_working_set_bytes(const struct stressor_group *group,
					  enum stressor stressor)
{
	return lines_walked(group, stressor) * sizeof(struct line) * group->width;
}

void stressor_group_free(struct stressor_group *group)
{
	if (!group)
		return;
	announce(&group->order, ORDER_QUIT);
	if (group->pid == getpid())
		join_workers(group);
	munmap(group, group_bytes(group->width));
}
