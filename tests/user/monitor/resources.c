/* I/O, memory and quotas of real tasks. Expected values are what dd was told to move, and the
 * kernel's own cpu.stat. */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "tests/user/monitor/live_tasks.h"
#include "user/base/file.h"
#include "user/base/memory.h"
#include "user/host/cgroup.h"

#define MIB (1 << 20)

static char *v1_parent, *v1_child;

static void open_monitor(void)
{
	live_tasks_open(&(struct monitor_options){ .watched_only = true });
}

static void close_monitor(void)
{
	live_tasks_close();
	if (v1_parent) {
		rmdir(v1_child);
		rmdir(v1_parent);
	}
}

TestSuite(resources, .fini = close_monitor);

static int write_and_read(void *path, struct error *error)
{
	(void)error;
	return execlp("sh", "sh", "-c",
		      "dd if=/dev/zero of=\"$0\" bs=64k count=128 oflag=direct status=none && "
		      "dd if=\"$0\" of=/dev/null bs=64k count=64 iflag=direct status=none",
		      (char *)path, NULL);
}

/* Up to 1 MiB more is the file system's own, or dd's code. */
static void expect_mib(int64_t bytes, int64_t mib)
{
	cr_expect(bytes >= mib * MIB && bytes < (mib + 1) * MIB, "%jd for %jd MiB", bytes, mib);
}

Test(resources, direct_io_is_counted_in_bytes_and_by_device)
{
	const char *const path = scratch_file("data", "");
	struct device_io total = { 0 };
	const struct sample *sample;
	struct stat status;
	uint32_t id;

	cr_assert_eq(stat(path, &status), 0);
	if (!major(status.st_dev))
		cr_skip_test("the scratch folder is on no block device");
	open_monitor();
	wait_for(run_in(watched_subgroup("dd", &id), write_and_read, (char *)path));
	sample = interval_sample(read_after(0), id);
	cr_assert_not_null(sample);
	for (size_t i = 0; i < sample->device_count; i++) {
		char *const tags = xasprintf("/sys/block/%s/mq", sample->devices[i].name);

		cr_expect_eq(access(tags, F_OK), 0, "%s", tags);
		free(tags);
		total.read_bytes += sample->devices[i].read_bytes;
		total.written_bytes += sample->devices[i].written_bytes;
	}
	expect_mib(sample->counts[COUNT_READ_BYTES], 4);
	expect_mib(sample->counts[COUNT_WRITTEN_BYTES], 8);
	expect_mib(total.read_bytes, 4);
	expect_mib(total.written_bytes, 8);
	cr_expect_geq(sample->counts[COUNT_IO_REQUESTS], 128 + 64);
}

static bool put(const char *folder, const char *file, const char *text)
{
	char *const path = xasprintf("%s/%s", folder, file);
	const int fd = open(path, O_WRONLY | O_CLOEXEC);
	const bool done = write(fd, text, strlen(text)) > 0;

	close(fd);
	free(path);
	return done;
}

static void make_v1_cgroups(void)
{
	char *const mountinfo = file_text("/proc/self/mountinfo");
	char *const mount = cgroup_v1_mount_in(mountinfo, "cpu");

	free(mountinfo);
	if (!mount)
		cr_skip_test("the cpu controller is not of version 1");
	v1_parent = xasprintf("%s/cotenant-test-%d", mount, getpid());
	v1_child = xasprintf("%s/child", v1_parent);
	free(mount);
	cr_assert(!mkdir(v1_parent, 0755) && !mkdir(v1_child, 0755));
}

static int spin_in_v1(void *unused, struct error *error)
{
	return put(v1_child, "cgroup.procs", "0") ? spin(unused, error) : -1;
}

static int64_t v1_throttled_ns(void)
{
	char *const text = file_text("%s/cpu.stat", v1_parent);
	const int64_t ns = strtoll(strstr(text, "throttled_time") + 14, NULL, 10);

	free(text);
	return ns;
}

static const char *quota_of(const struct sample *sample)
{
	for (size_t i = 0; i < sample->limit_count; i++)
		if (!strcmp(sample->limits[i].cgroup, strrchr(v1_parent, '/')) &&
		    !strcmp(sample->limits[i].file, "cpu.cfs_quota_us"))
			return sample->limits[i].value;
	return "none";
}

Test(resources, a_quota_on_a_parent_in_version_1_is_measured_and_named)
{
	struct sample total;
	const struct sample *sample;
	struct child *held;
	int64_t expected_ns;
	uint32_t id;

	open_monitor();
	make_v1_cgroups();
	cr_assert(put(v1_parent, "cpu.cfs_period_us", "20000") &&
		  put(v1_parent, "cpu.cfs_quota_us", "2000"));
	held = run_in(watched_subgroup("held", &id), spin_in_v1, NULL);
	sample = interval_sample(read_after(NS_PER_S / 2), id);
	cr_assert_not_null(sample);
	cr_expect_str_eq(quota_of(sample), "2000 20000");
	total = *sample;

	cr_assert(put(v1_parent, "cpu.cfs_quota_us", "-1"));
	sample = interval_sample(read_after(NS_PER_S / 10), id);
	cr_assert_not_null(sample);
	cr_expect_str_eq(quota_of(sample), "none");
	sample_add(&total, sample);
	expected_ns = v1_throttled_ns();
	cr_assert_gt(expected_ns, 0);
	cr_expect_float_eq(total.counts[COUNT_THROTTLED_NS], expected_ns, 0.1 * expected_ns);
	cr_expect_float_eq(total.counts[COUNT_QUOTA_WAIT_NS], expected_ns, 0.1 * expected_ns);
	child_stop(held, ERROR);
}

Test(resources, a_tenant_that_is_throttled_for_a_whole_interval_has_a_row)
{
	const struct sample *sample;
	struct child *held;
	uint32_t id;

	open_monitor();
	if (access("/proc/pressure/cpu", R_OK))
		cr_skip_test("the kernel keeps no pressure");
	make_v1_cgroups();
	held = run_in(watched_subgroup("held", &id), spin_in_v1, NULL);
	read_after(NS_PER_S / 10);
	cr_assert(put(v1_parent, "cpu.cfs_period_us", "1000000") &&
		  put(v1_parent, "cpu.cfs_quota_us", "1000"));
	for (int i = 0; i < 100; i++) {
		sample = interval_sample(read_after(NS_PER_S / 20), id);
		if (!sample || !sample->counts[COUNT_CPU_NS])
			break;
	}
	cr_expect(sample && !sample->counts[COUNT_CPU_NS]);
	cr_assert(put(v1_parent, "cpu.cfs_quota_us", "-1"));
	child_stop(held, ERROR);
}

Test(resources, the_host_has_its_name_and_its_stolen_time)
{
	struct utsname host;

	open_monitor();
	cr_assert_eq(uname(&host), 0);
	cr_expect_str_eq(monitor_header(monitor)->host_name, host.nodename);
	cr_expect_neq(read_after(0)->stolen_ns, UNKNOWN);
}
