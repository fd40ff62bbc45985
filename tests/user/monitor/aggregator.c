/* A folder stands in for the cgroup mount: its inode numbers serve as cgroup ids. The expected
 * values are sums by hand of what each test writes. */
#include "user/monitor/aggregator.h"

#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/support/support.h"
#include "user/base/memory.h"

#define NO_PID 5000000 /* Above any pid_max. */

static struct aggregator aggregator;

static uint64_t make(const char *cgroup)
{
	struct stat status;

	mkdir(scratch_path(cgroup), 0755);
	cr_assert_eq(stat(scratch_path(cgroup), &status), 0);
	return status.st_ino;
}

static void start(bool leaves)
{
	aggregator_init(&aggregator, scratch_path(""),
			&(struct monitor_options){ .leaves = leaves });
	cgroups_scan(aggregator.cgroups);
}

static void stop(void)
{
	aggregator_release(&aggregator);
}

TestSuite(aggregator, .fini = stop);

static void charge(struct owner owner, int64_t cpu_ns, int place)
{
	aggregator_charge(&aggregator, &(struct slot){ .owner = owner, .cpu_ns = cpu_ns }, place);
}

static void run(uint64_t cgroup_id, int64_t cpu_ns)
{
	charge((struct owner){ .cgroup_id = cgroup_id }, cpu_ns, 0);
}

#define VM "qemu.slice/7.scope"

static void make_vm(uint64_t ids[2])
{
	make("qemu.slice");
	make(VM);
	ids[0] = make(VM "/vcpu0");
	ids[1] = make(VM "/vcpu1");
}

Test(aggregator, a_vm_sums_its_cgroups_and_keeps_its_vcpus_apart)
{
	uint64_t ids[2];
	struct interval interval;

	make_vm(ids);
	start(false);
	charge((struct owner){ ids[1], 1, NO_PID, 2 }, 30, 5);
	charge((struct owner){ ids[0], 1, NO_PID, 1 }, 10, 0);
	charge((struct owner){ ids[1], 1, NO_PID, 2 }, 4, 0);
	charge((struct owner){ ids[0], 1, NO_PID, 0 }, 100, 0);
	interval = aggregator_end_interval(&aggregator);
	cr_assert_eq(interval.sample_count, 1);
	cr_expect_str_eq(interval.samples[0].tenant->cgroup, "/" VM);
	cr_expect_eq(interval.samples[0].counts[COUNT_CPU_NS], 144);
	cr_expect_eq(interval.samples[0].places, 1 << 5 | 1);
	cr_assert_eq(interval.samples[0].vcpu_count, 2);
	cr_expect(interval.samples[0].vcpus[1].number == 1 &&
		  interval.samples[0].vcpus[1].cpu_ns == 34);
	cr_expect_eq(aggregator_end_interval(&aggregator).sample_count, 0);
}

Test(aggregator, leaves_stay_apart_under_their_paths)
{
	uint64_t ids[2];
	struct interval interval;

	make_vm(ids);
	start(true);
	run(ids[0], 1);
	run(ids[1], 2);
	interval = aggregator_end_interval(&aggregator);
	cr_assert_eq(interval.sample_count, 2);
	cr_expect_str_eq(interval.samples[1].tenant->name, "/" VM "/vcpu1");
}

Test(aggregator, a_reused_pid_is_a_new_vm)
{
	const uint64_t root = make("");
	struct interval interval;

	start(false);
	charge((struct owner){ root, 100, NO_PID, 1 }, 7, 0);
	charge((struct owner){ root, 200, NO_PID, 1 }, 9, 0);
	interval = aggregator_end_interval(&aggregator);
	cr_assert_eq(interval.sample_count, 2);
	cr_expect_str_eq(interval.samples[1].tenant->kind, "vm");
	cr_expect_neq(interval.samples[0].tenant->id, interval.samples[1].tenant->id);
	cr_expect_eq(interval.samples[1].counts[COUNT_CPU_NS], 9);
}

Test(aggregator, a_process_cannot_leave_its_container_by_calling_itself_qemu)
{
	const uint64_t container = make("lxc.payload.shop");
	struct interval interval;

	start(false);
	charge((struct owner){ container, 100, NO_PID, 0 }, 7, 0);
	interval = aggregator_end_interval(&aggregator);
	cr_assert_eq(interval.sample_count, 1);
	cr_expect_str_eq(interval.samples[0].tenant->name, "shop");
}

Test(aggregator, time_of_an_unknown_cgroup_is_lost_and_not_dropped)
{
	start(false);
	run(UINT64_MAX, 42);
	cr_expect_eq(aggregator_end_interval(&aggregator).lost_ns, 42);
}

Test(aggregator, time_outside_a_cgroup_namespace_is_no_loss_to_those_watched_inside)
{
	const struct monitor_options options = { .watched_only = true };

	aggregator_init(&aggregator, scratch_path(""), &options);
	run(UINT64_MAX, 42);
	cr_expect_eq(aggregator_end_interval(&aggregator).lost_ns, 42);
	aggregator_release(&aggregator);

	make("cgroup.events");
	aggregator_init(&aggregator, scratch_path(""), &options);
	run(UINT64_MAX, 42);
	cr_expect_eq(aggregator_end_interval(&aggregator).lost_ns, 0);
}

Test(aggregator, stalls_are_the_growth_since_the_start_and_never_a_partial_sum)
{
	uint64_t ids[2];
	const int64_t *counts;

	make_vm(ids);
	scratch_file(VM "/cpu.stat", "usage_usec 1\nthrottled_usec 1000\n");
	scratch_file(VM "/vcpu0/cpu.stat", "usage_usec 1\nthrottled_usec 50\n");
	scratch_file(VM "/io.pressure", "some avg10=0.00 total=500\nfull avg10=0.00 total=100\n");
	start(false);
	scratch_file(VM "/cpu.stat", "usage_usec 1\nthrottled_usec 1003\n");
	scratch_file(VM "/vcpu0/cpu.stat", "usage_usec 1\nthrottled_usec 54\n");
	scratch_file(VM "/io.pressure", "some avg10=0.00 total=520\nfull avg10=0.00 total=101\n");
	run(ids[0], 1);
	run(ids[1], 1);
	counts = aggregator_end_interval(&aggregator).samples[0].counts;
	cr_expect_eq(counts[COUNT_THROTTLED_NS], 7000);
	cr_expect_eq(counts[COUNT_IO_PRESSURE_NS], 20000);
	cr_expect_eq(counts[COUNT_MEMORY_PRESSURE_NS], UNKNOWN);

	scratch_file(VM "/vcpu0/cpu.stat", "");
	run(ids[0], 1);
	counts = aggregator_end_interval(&aggregator).samples[0].counts;
	cr_expect_eq(counts[COUNT_THROTTLED_NS], UNKNOWN);
	cr_expect_eq(counts[COUNT_IO_PRESSURE_NS], 0);
}

static int64_t io_pressure_ns(uint64_t cgroup_id)
{
	run(cgroup_id, 1);
	return aggregator_end_interval(&aggregator).samples[0].counts[COUNT_IO_PRESSURE_NS];
}

Test(aggregator, a_stall_is_found_even_if_the_host_has_been_calm_since)
{
	const uint64_t id = make("reader"), other = make("other");

	scratch_file("io.pressure", "some total=100\n");
	scratch_file("reader/io.pressure", "some total=10\n");
	start(false);
	cr_expect_eq(io_pressure_ns(id), 0);
	cr_expect_eq(io_pressure_ns(id), 0);

	scratch_file("io.pressure", "some total=103\n");
	scratch_file("reader/io.pressure", "some total=17\n");
	cr_expect_eq(io_pressure_ns(other), UNKNOWN);
	cr_expect_eq(io_pressure_ns(id), 7000);
	cr_expect_eq(io_pressure_ns(id), 0);
}

Test(aggregator, more_cgroups_than_descriptors_are_all_read)
{
	const size_t count = 200;
	uint64_t ids[200];
	struct interval interval;

	for (size_t i = 0; i < count; i++) {
		char *file = xasprintf("%zu/cpu.stat", i), *cgroup = xasprintf("%zu", i);

		ids[i] = make(cgroup);
		scratch_file(file, "usage_usec 1\nthrottled_usec 5\n");
		free(file);
		free(cgroup);
	}
	cr_assert_eq(setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 128, 128 }), 0);
	start(false);
	for (size_t i = 0; i < count; i++)
		run(ids[i], 1);
	interval = aggregator_end_interval(&aggregator);
	cr_assert_eq(interval.sample_count, count);
	for (size_t i = 0; i < count; i++)
		cr_expect_eq(interval.samples[i].counts[COUNT_THROTTLED_NS], 0);
	cr_expect_geq(dup(0), 0);
}

Test(aggregator, a_removed_cgroup_takes_late_time_and_is_then_forgotten)
{
	const struct cgroup_message made = { MESSAGE_CGROUP_MADE, 0, UINT64_MAX, make(""), "job" };
	struct cgroup_message removed = made;
	struct cgroup *cgroup;

	start(false);
	removed.kind = MESSAGE_CGROUP_REMOVED;
	cgroups_note(aggregator.cgroups, &made);
	cgroups_note(aggregator.cgroups, &removed);
	aggregator_end_interval(&aggregator);
	run(made.id, 5);
	cgroup = cgroups_find(aggregator.cgroups, made.id);
	cgroup->removed_ns -= 2 * LINGER_NS;
	cr_expect_str_eq(aggregator_end_interval(&aggregator).samples[0].tenant->name, "/job");
	aggregator_end_interval(&aggregator);
	cr_expect_null(cgroups_find(aggregator.cgroups, made.id));
}
