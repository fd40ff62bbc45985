/* The expected value is this thread's own CPU clock. */
#include "user/monitor/bpf_loader.h"

#include <dirent.h>
#include <unistd.h>

#include "tests/support/support.h"
#include "user/base/clock.h"

static struct counters counters;
static struct slot sums;

static void on_slot(void *context, uint32_t cpu, const struct slot *slot)
{
	(void)cpu;
	(void)context;
	events_add(counters.events, counters.count, slot, &sums);
}

static void on_holding(void *context, const struct holding *holding)
{
	(void)context, (void)holding;
}

static void on_cgroup(void *context, const struct cgroup_message *message)
{
	(void)context;
	(void)message;
}

static struct kernel *load_cpu_clock(bool pinned)
{
	static const char *const events[] = { "cpu-clock" };
	const struct counter_options options = { events, 1, .no_counters = true };
	const struct kernel_listener listener = { .on_slot = on_slot,
						  .on_holding = on_holding,
						  .on_cgroup = on_cgroup };
	struct kernel *kernel;

	needs_root();
	cr_assert_eq(counters_plan(&options, "", &counters, ERROR), 0);
	counters.pinned = pinned;
	cr_assert_eq(kernel_load(&counters, &listener, &kernel, ERROR), 0);
	return kernel;
}

static void expect_counts_a_spin(struct kernel *kernel)
{
	int64_t lost_ns, until_ns;
	double share = 0;

	cr_assert_eq(kernel_end_interval(kernel, &lost_ns, ERROR), 0);
	sums = (struct slot){ 0 };
	until_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) + 20 * NS_PER_MS;
	while (clock_ns(CLOCK_THREAD_CPUTIME_ID) < until_ns)
		continue;
	cr_assert_eq(kernel_end_interval(kernel, &lost_ns, ERROR), 0);
	cr_expect_geq(events_total(&sums, 0, &share), 19 * NS_PER_MS);
	cr_expect_eq(share, 1);
	kernel_unload(kernel);
}

Test(kernel, events_count_without_holding_a_descriptor)
{
	struct kernel *const kernel = load_cpu_clock(false);
	DIR *const folder = opendir("/proc/self/fd");

	cr_assert(folder);
	for (const struct dirent *entry; (entry = readdir(folder));) {
		char target[64] = "";

		if (readlinkat(dirfd(folder), entry->d_name, target, sizeof(target) - 1) > 0)
			cr_expect_not(strstr(target, "perf_event"));
	}
	closedir(folder);
	expect_counts_a_spin(kernel);
}

Test(kernel, events_count_on_a_kernel_that_hides_running_times)
{
	expect_counts_a_spin(load_cpu_clock(true));
}
