/* The expected value is this thread's own CPU clock. */
#include "user/monitor/bpf_loader.h"

#include <dirent.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "tests/support/support.h"
#include "user/base/clock.h"

static struct counters counters;
static struct slot sums, own_vm_sums;
static bool others_have_guest_counts;

static void on_slot(void *context, uint32_t cpu, const struct slot *slot)
{
	(void)cpu;
	(void)context;
	events_add(counters.events, counters.count, slot, &sums);
	if (KEY_VM_PID(slot->owner.key) == (uint32_t)getpid())
		events_add(counters.events, counters.count, slot, &own_vm_sums);
	else if (!KEY_VM_PID(slot->owner.key))
		others_have_guest_counts |= (slot->ran | slot->unread) >> 1;
}

static void on_holding(void *context, const struct holding *holding)
{
	(void)context, (void)holding;
}

static void on_io(void *context, const struct device_user *user, const struct device_sums *io)
{
	(void)context;
	(void)user;
	(void)io;
}

static void on_cgroup(void *context, const struct cgroup_message *message)
{
	(void)context;
	(void)message;
}

static struct kernel *load_cpu_clock(bool pinned, bool as_guest_pair)
{
	static const char *const events[] = { "cpu-clock" };
	const struct counter_options options = { events, 1, .no_counters = true };
	const struct kernel_listener listener = {
		.on_slot = on_slot, .on_holding = on_holding, .on_cgroup = on_cgroup, .on_io = on_io
	};
	struct kernel *kernel;

	needs_root();
	cr_assert_eq(counters_plan(&options, "", &counters, ERROR), 0);
	counters.pinned = pinned;
	counters.has_guest_pair = as_guest_pair;
	for (; as_guest_pair && counters.count < 3; counters.count++) {
		counters.events[counters.count] = counters.events[0];
		counters.kinds[counters.count] = counters.kinds[0];
	}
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
	struct kernel *const kernel = load_cpu_clock(false, false);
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
	expect_counts_a_spin(load_cpu_clock(true, false));
}

/* cpu-clock stands in for the pair. It also runs during the sleeps, so a VM that was charged since
 * its last turn, and not for this one, would have twenty times its plain count. */
Test(kernel, the_guest_pair_is_charged_for_the_turns_of_a_vm_alone)
{
	struct kernel *const kernel = load_cpu_clock(false, true);
	int64_t lost_ns;

	cr_assert_eq(kernel_end_interval(kernel, &lost_ns, ERROR), 0);
	others_have_guest_counts = false;
	prctl(PR_SET_NAME, "CPU 0/KVM");
	for (int i = 0; i < 5; i++) {
		const int64_t until_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) + NS_PER_MS;

		while (clock_ns(CLOCK_THREAD_CPUTIME_ID) < until_ns)
			continue;
		usleep(20000);
	}
	cr_assert_eq(kernel_end_interval(kernel, &lost_ns, ERROR), 0);
	cr_expect_not(others_have_guest_counts);
	cr_expect_eq(own_vm_sums.ran, 7);
	cr_expect_float_eq((double)own_vm_sums.events[1].count / own_vm_sums.events[0].count, 1,
			   0.5);
	kernel_unload(kernel);
}
