/* A folder stands in for the cgroup mount: its inode numbers serve as cgroup ids. The expected
 * values are sums by hand of what each test writes. */
#include "user/monitor/aggregator.h"

#include <sched.h>
#include <stdlib.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/support/support.h"
#include "user/base/memory.h"

#define NO_PID 4194303 /* The last that the highest pid_max allows. */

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
	aggregator_charge(&aggregator, &(struct slot){ .owner = owner, .cpu_ns = cpu_ns },
			  &(struct cpu_place){ .place = place });
}

static void run(uint64_t cgroup_id, int64_t cpu_ns)
{
	charge((struct owner){ .key = TENANT_KEY(cgroup_id, 0) }, cpu_ns, 0);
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
	charge((struct owner){ TENANT_KEY(ids[1], NO_PID), 1, .vcpu = 2 }, 30, 5);
	charge((struct owner){ TENANT_KEY(ids[0], NO_PID), 1, .vcpu = 1 }, 10, 0);
	charge((struct owner){ TENANT_KEY(ids[1], NO_PID), 1, .vcpu = 2 }, 4, 0);
	charge((struct owner){ TENANT_KEY(ids[0], NO_PID), 1, .vcpu = 0 }, 100, 0);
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
	charge((struct owner){ TENANT_KEY(root, NO_PID), 100, .vcpu = 1 }, 7, 0);
	charge((struct owner){ TENANT_KEY(root, NO_PID), 200, .vcpu = 1 }, 9, 0);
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
	charge((struct owner){ TENANT_KEY(container, NO_PID), 100, .vcpu = 0 }, 7, 0);
	interval = aggregator_end_interval(&aggregator);
	cr_assert_eq(interval.sample_count, 1);
	cr_expect_str_eq(interval.samples[0].tenant->name, "shop");
}

Test(aggregator, a_qemu_that_has_exited_without_a_vcpu_is_part_of_its_service)
{
	const uint64_t service = make("libvirtd.service");
	struct interval interval;

	start(false);
	run(service, 5);
	charge((struct owner){ TENANT_KEY(service, NO_PID), 100, .vcpu = 0 }, 7, 0);
	interval = aggregator_end_interval(&aggregator);
	cr_assert_eq(interval.sample_count, 1);
	cr_expect_str_eq(interval.samples[0].tenant->name, "libvirtd");
	cr_expect_eq(interval.samples[0].counts[COUNT_CPU_NS], 12);
}

#define HASH "123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"
#define POD(digit) "containerd.service/kubepods-pod" digit "f1d2c3b0a9e4d7c8b5a112233445566.slice"

Test(aggregator, the_sibling_cgroups_of_a_pod_are_one_tenant)
{
	const uint64_t service = make("containerd.service");
	const uint64_t ids[] = { make(POD("1") ":cri-containerd:a" HASH),
				 make(POD("1") ":cri-containerd:b" HASH),
				 make(POD("1") ":cri-containerd:b" HASH "/below"),
				 make(POD("2") ":cri-containerd:c" HASH), service };
	struct interval interval;

	start(false);
	for (size_t i = 0; i < COUNT_OF(ids); i++)
		run(ids[i], 1 << i);
	interval = aggregator_end_interval(&aggregator);
	cr_assert_eq(interval.sample_count, 3);
	cr_expect_str_eq(interval.samples[0].tenant->name, "pod 1f1d2c3b");
	cr_expect_str_eq(interval.samples[0].tenant->kind, "pod");
	cr_expect_str_eq(interval.samples[0].tenant->cgroup, "/" POD("1"));
	cr_expect_eq(interval.samples[0].counts[COUNT_CPU_NS], 7);
	cr_expect_eq(interval.samples[1].counts[COUNT_CPU_NS], 8);
	cr_expect_str_eq(interval.samples[2].tenant->kind, "service");

	/* The pod outlasts any one container. */
	cgroups_note(aggregator.cgroups,
		     &(struct cgroup_message){ .kind = MESSAGE_CGROUP_REMOVED, .id = ids[0] });
	cgroups_find(aggregator.cgroups, ids[0])->parent->removed_ns -= 2 * LINGER_NS;
	cgroups_find(aggregator.cgroups, ids[0])->removed_ns -= 2 * LINGER_NS;
	aggregator_end_interval(&aggregator);
	run(ids[1], 1);
	cr_expect_eq(aggregator_end_interval(&aggregator).samples[0].tenant->id, 1);
}

Test(aggregator, a_pod_of_siblings_has_their_memory_and_their_longest_stall)
{
	const int64_t *counts;
	uint64_t busy;

	make("containerd.service");
	busy = make(POD("1") ":cri-containerd:a" HASH);
	make(POD("1") ":cri-containerd:b" HASH);
	scratch_file(POD("1") ":cri-containerd:a" HASH "/io.pressure", "some total=0\n");
	scratch_file(POD("1") ":cri-containerd:b" HASH "/io.pressure", "some total=0\n");
	start(false);
	scratch_file(POD("1") ":cri-containerd:a" HASH "/memory.current", "4096\n");
	scratch_file(POD("1") ":cri-containerd:b" HASH "/memory.current", "8192\n");
	scratch_file(POD("1") ":cri-containerd:a" HASH "/io.pressure", "some total=5\n");
	scratch_file(POD("1") ":cri-containerd:b" HASH "/io.pressure", "some total=7\n");
	run(busy, 1);
	counts = aggregator_end_interval(&aggregator).samples[0].counts;
	cr_expect_eq(counts[COUNT_MEMORY_BYTES], 12288);
	cr_expect_eq(counts[COUNT_IO_PRESSURE_NS], 7000);
}

/* The tenant, once the time has come to look at its name again. */
static const struct tenant *later(uint64_t cgroup_id)
{
	run(cgroup_id, 1);
	cgroups_find(aggregator.cgroups, cgroup_id)->accumulator->ask_ns = 1;
	return aggregator_end_interval(&aggregator).samples[0].tenant;
}

Test(aggregator, a_container_takes_its_new_name_and_keeps_its_last)
{
	static const char *const folders[] = { "lib",
					       "lib/docker",
					       "lib/docker/containers",
					       ("lib/docker/containers/a" HASH),
					       "lib/containers",
					       "lib/containers/storage",
					       "lib/containers/storage/overlay-containers" };
	static const struct {
		const char *cgroup, *file, *before, *after;
	} runtimes[] = {
		{ "docker-a" HASH ".scope", "lib/docker/containers/a" HASH "/config.v2.json",
		  "{\"Name\":\"/old\"}", "{\"Name\":\"/newer\"}" },
		{ "libpod-a" HASH ".scope",
		  "lib/containers/storage/overlay-containers/containers.json",
		  "[{\"id\":\"a" HASH "\",\"names\":[\"old\"]}]",
		  "[{\"id\":\"a" HASH "\",\"names\":[\"newer\"]}]" },
	};

	start(false);
	needs_root();
	for (size_t i = 0; i < COUNT_OF(folders); i++)
		make(folders[i]);
	cr_assert(!unshare(CLONE_NEWNS) && !mount("", "/", "", MS_REC | MS_PRIVATE, NULL) &&
		  !mount(scratch_path("lib"), "/var/lib", "", MS_BIND, NULL));
	for (size_t i = 0; i < COUNT_OF(runtimes); i++) {
		const uint64_t id = make(runtimes[i].cgroup);
		uint32_t revision;

		cgroups_scan(aggregator.cgroups);
		scratch_file(runtimes[i].file, runtimes[i].before);
		cr_expect_str_eq(later(id)->name, "old");
		revision = later(id)->revision;
		scratch_file(runtimes[i].file, runtimes[i].after);
		cr_expect_str_eq(later(id)->name, "newer");
		cr_assert_eq(unlink(scratch_path(runtimes[i].file)), 0);
		cr_expect_str_eq(later(id)->name, "newer");
		cr_expect_eq(later(id)->revision, revision + 1);
	}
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

Test(aggregator, stalls_are_the_growth_since_the_start)
{
	uint64_t ids[2];
	const int64_t *counts;

	make_vm(ids);
	scratch_file(VM "/io.pressure", "some avg10=0.00 total=500\nfull avg10=0.00 total=100\n");
	start(false);
	scratch_file(VM "/io.pressure", "some avg10=0.00 total=520\nfull avg10=0.00 total=101\n");
	run(ids[0], 1);
	run(ids[1], 1);
	counts = aggregator_end_interval(&aggregator).samples[0].counts;
	cr_expect_eq(counts[COUNT_IO_PRESSURE_NS], 20000);
	cr_expect_eq(counts[COUNT_MEMORY_PRESSURE_NS], UNKNOWN);

	run(ids[0], 1);
	counts = aggregator_end_interval(&aggregator).samples[0].counts;
	cr_expect_eq(counts[COUNT_IO_PRESSURE_NS], 0);
}

static int64_t io_pressure_ns(uint64_t cgroup_id)
{
	run(cgroup_id, 1);
	return aggregator_end_interval(&aggregator).samples[0].counts[COUNT_IO_PRESSURE_NS];
}

static struct sample only_sample(void)
{
	const struct interval interval = aggregator_end_interval(&aggregator);

	cr_assert_eq(interval.sample_count, 1);
	return interval.samples[0];
}

static void set_stall(const char *file, int total_us)
{
	char *const text = xasprintf("some total=%d\n", total_us);

	scratch_file(file, text);
	scratch_file(strchr(file, '/') + 1, text); /* The host's. */
	free(text);
}

Test(aggregator, a_stall_without_running_has_a_row_in_each_of_its_intervals)
{
	const uint64_t id = make("reader");

	set_stall("reader/io.pressure", 10);
	set_stall("reader/memory.pressure", 10);
	start(false);
	set_stall("reader/memory.pressure", 13);
	cr_expect_eq(only_sample().counts[COUNT_MEMORY_PRESSURE_NS], 3000);
	cr_expect_eq(io_pressure_ns(id), 0);
	set_stall("reader/io.pressure", 17);
	cr_expect_eq(only_sample().counts[COUNT_IO_PRESSURE_NS], 7000);
	set_stall("reader/io.pressure", 19);
	cr_expect_eq(only_sample().counts[COUNT_IO_PRESSURE_NS], 2000);
	cr_expect_eq(aggregator_end_interval(&aggregator).sample_count, 0);
	cr_expect_eq(io_pressure_ns(id), 0);
}

Test(aggregator, a_preempted_tenant_has_a_row_while_it_starves)
{
	const struct slot slot = { .owner.key = TENANT_KEY(make("a"), 0),
				   .cpu_ns = 1,
				   .preemptions = 1 };

	set_stall("a/cpu.pressure", 10);
	start(false);
	aggregator_charge(&aggregator, &slot, &(struct cpu_place){ 0 });
	set_stall("a/cpu.pressure", 20);
	cr_expect_eq(only_sample().counts[COUNT_CPU_NS], 1);
	set_stall("a/cpu.pressure", 30);
	cr_expect_eq(only_sample().counts[COUNT_CPU_NS], 0);
	cr_expect_eq(aggregator_end_interval(&aggregator).sample_count, 0);
}

Test(aggregator, memory_is_a_level_and_refaults_are_a_growth_of_both_kinds)
{
	const uint64_t id = make("a");
	struct sample sample;

	scratch_file("a/memory.current", "4096\n");
	scratch_file("a/memory.stat",
		     "anon 1\nworkingset_refault_anon 5\nworkingset_refault_file 70\n");
	start(false);
	scratch_file("a/memory.stat",
		     "anon 1\nworkingset_refault_anon 7\nworkingset_refault_file 90\n");
	run(id, 1);
	sample = only_sample();
	cr_expect_eq(sample.counts[COUNT_MEMORY_BYTES], 4096);
	cr_expect_eq(sample.counts[COUNT_REFAULTS], 22);
	scratch_file("a/memory.current", "1024\n");
	run(id, 1);
	cr_expect_eq(only_sample().counts[COUNT_MEMORY_BYTES], 1024);
}

Test(aggregator, memory_comes_from_the_same_path_in_version_1)
{
	const uint64_t id = make("a");
	struct sample sample;

	start(false);
	aggregator.mounts.v1_memory = xstrdup(scratch_path("v1"));
	make("v1");
	make("v1/c");
	scratch_file("v1/c/memory.usage_in_bytes", "8192\n");
	scratch_file("v1/c/memory.stat",
		     "rss 1\nworkingset_refault_anon 1\nworkingset_refault_file 1\n"
		     "total_workingset_refault_anon 3\ntotal_workingset_refault_file 40\n");
	aggregator_end_interval(&aggregator);
	run(make("c"), 1);
	sample = only_sample();
	cr_expect_eq(sample.counts[COUNT_MEMORY_BYTES], 8192);
	cr_expect_eq(sample.counts[COUNT_REFAULTS], 43);
	run(id, 1);
	cr_expect_eq(only_sample().counts[COUNT_MEMORY_BYTES], UNKNOWN);
}

static void expect_limits(const char *expected)
{
	const struct sample sample = only_sample();
	char *text;
	size_t size;
	FILE *const stream = xmemstream(&text, &size);

	for (size_t i = 0; i < sample.limit_count; i++)
		fprintf(stream, "%s %s %s;", sample.limits[i].cgroup, sample.limits[i].file,
			sample.limits[i].value);
	fclose(stream);
	cr_expect_str_eq(text, expected);
	free(text);
}

Test(aggregator, limits_above_and_inside_are_listed_once_and_follow_changes)
{
	uint64_t ids[2];

	make_vm(ids);
	scratch_file("qemu.slice/cpu.max", "20000 100000\n");
	scratch_file(VM "/cpu.max", "max 100000\n");
	scratch_file(VM "/memory.high", "max\n");
	scratch_file(VM "/io.max", "8:0 rbps=1\n8:16 wbps=2\n");
	scratch_file(VM "/vcpu1/memory.max", "4096\n");
	start(false);
	run(ids[0], 1);
	run(ids[1], 1);
	expect_limits("/qemu.slice cpu.max 20000 100000;/" VM " io.max 8:0 rbps=1,8:16 wbps=2;"
		      "/" VM "/vcpu1 memory.max 4096;");
	scratch_file("qemu.slice/cpu.max", "max 100000\n");
	unlink(scratch_path(VM "/io.max"));
	scratch_file("qemu.slice/cgroup.subtree_control", "-io");
	run(ids[0], 1);
	expect_limits("/" VM "/vcpu1 memory.max 4096;");
}

static void request(uint64_t cgroup_id, const char *device, uint64_t count)
{
	struct device_user user = { .key = TENANT_KEY(cgroup_id, 0) };

	memcpy(user.device, device, strlen(device));
	aggregator_charge_io(&aggregator, &user,
			     &(struct device_sums){ 10 * count, 100 * count, count });
}

Test(aggregator, requests_are_summed_by_device_unless_some_were_lost)
{
	struct sample sample;
	uint64_t ids[2];

	make_vm(ids);
	start(false);
	request(ids[0], "sdb", 9);
	sample = only_sample();
	cr_expect(sample.counts[COUNT_IO_REQUESTS] == UNKNOWN && !sample.device_count);
	aggregator.layout.knows.requests = true;
	request(ids[0], "sdb", 1);
	request(ids[0], "sda", 2);
	request(ids[1], "sdb", 4);
	sample = only_sample();
	cr_expect_eq(sample.counts[COUNT_IO_REQUESTS], 7);
	cr_assert_eq(sample.device_count, 2);
	cr_expect_str_eq(sample.devices[1].name, "sdb");
	cr_expect_eq(sample.devices[1].read_bytes, 50);
	cr_expect_eq(sample.devices[1].written_bytes, 500);
	cr_expect_eq(sample.devices[1].requests, 5);
}

Test(aggregator, more_cgroups_than_descriptors_are_all_read)
{
	const size_t count = 200;
	uint64_t ids[200];
	struct interval interval;

	for (size_t i = 0; i < count; i++) {
		char *file = xasprintf("%zu/io.pressure", i), *cgroup = xasprintf("%zu", i);

		ids[i] = make(cgroup);
		scratch_file(file, "some total=5\n");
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
		cr_expect_eq(interval.samples[i].counts[COUNT_IO_PRESSURE_NS], 0);
	cr_expect_geq(dup(0), 0);
}

Test(aggregator, a_removed_cgroup_takes_late_time_and_is_then_forgotten)
{
	const struct cgroup_message made = { MESSAGE_CGROUP_MADE, 0, UINT64_C(1) << 40, make(""),
					     "job" };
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

static void hold(uint64_t waiter, uint64_t holder_key, int64_t wait_ns)
{
	aggregator_charge_holding(&aggregator,
				  &(struct holding){ TENANT_KEY(waiter, 0), holder_key, wait_ns });
}

/* By hand: 12 neighbours hold 1 to 12 ns, 78 in all; the 7 greatest have 63, so 15 are left over,
 * with the 200 for an idle CPU and the 572 that no holding covers. */
Test(aggregator, the_greatest_holders_are_listed_and_the_rest_is_left_over)
{
	const uint64_t victim = make("victim");
	const struct sample *sample;
	struct interval interval;
	uint64_t ids[12];

	for (int i = 0; i < 12; i++)
		ids[i] = make((char[]){ 'a' + i, 0 });
	start(false);
	aggregator.layout.knows = (struct kernel_knowledge){ .wait = true, .holders = true };
	aggregator_charge(&aggregator,
			  &(struct slot){ .owner.key = TENANT_KEY(victim, 0), .wait_ns = 1000 },
			  &(struct cpu_place){ 0 });
	for (int i = 0; i < 12; i++)
		hold(victim, TENANT_KEY(ids[i], 0), i + 1);
	hold(victim, TENANT_KEY(victim, 0), 50);
	hold(victim, KEY_QUOTA, 100);
	hold(victim, KEY_IDLE, 200);
	interval = aggregator_end_interval(&aggregator);
	sample = &interval.samples[0];
	cr_assert_eq(sample->holder_count, 8);
	cr_expect_eq(sample->holders[0].tenant_id, sample->tenant->id);
	cr_expect_str_eq(interval_sample(&interval, sample->holders[1].tenant_id)->tenant->name,
			 "/l");
	cr_expect_eq(sample->holders[7].wait_ns, 6);
	cr_expect_eq(sample->counts[COUNT_NEIGHBOUR_WAIT_NS], 78);
	cr_expect_eq(sample->counts[COUNT_QUOTA_WAIT_NS], 100);
	cr_expect_eq(sample_wait_left_over_ns(sample), 15 + 200 + 572);
	cr_expect_eq(sample->places, 0);
}

/* CPU n is under cache n / 8 and gives n + 1 ns, so cache c has 64 c + 36. */
Test(aggregator, time_under_each_cache_is_exact_on_512_cpus)
{
	const uint64_t id = make("wide");
	const struct sample *sample;

	start(false);
	aggregator.layout.has_caches = true;
	for (int step = 0, cpu = 0; step < 512; step++, cpu = (cpu + 77) % 512)
		aggregator_charge(
			&aggregator,
			&(struct slot){ .owner.key = TENANT_KEY(id, 0), .cpu_ns = cpu + 1 },
			&(struct cpu_place){ .cache = cpu / 8 });
	sample = aggregator_end_interval(&aggregator).samples;
	cr_assert_eq(sample->cache_count, 64);
	for (int cache = 0; cache < 64; cache++) {
		cr_expect_eq(sample->caches[cache].cache, cache);
		cr_expect_eq(sample->caches[cache].cpu_ns, 64 * cache + 36);
	}
}

static void run_process(uint64_t cgroup_id, const char *name, int64_t cpu_ns)
{
	struct owner owner = { .key = TENANT_KEY(cgroup_id, 0) };

	memcpy(owner.process, name, strlen(name));
	charge(owner, cpu_ns, 0);
}

Test(aggregator, the_root_names_its_busiest_process_and_a_service_does_not)
{
	const uint64_t root = make(""), service = make("a.service");
	struct interval interval;

	start(false);
	run_process(root, "make", 40);
	run_process(root, "cc1", 30);
	run_process(root, "ld", 35);
	run_process(root, "cc1", 15);
	run_process(service, "nginx", 99);
	interval = aggregator_end_interval(&aggregator);
	cr_expect_str_eq(interval.samples[0].process, "cc1");
	cr_expect_null(interval.samples[1].process);
}
