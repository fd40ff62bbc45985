/* The expected values are the kernel's cgroup.freeze and cgroup.events. */
#include "user/contention/experiment/pause.h"

#include <fcntl.h>
#include <glob.h>
#include <linux/kvm.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "tests/user/monitor/live_tasks.h"
#include "user/base/file.h"
#include "user/base/memory.h"

static struct running_tenant running;
static struct child *spinner;

static void start_tenant(void)
{
	const struct monitor_options options = { .counters.no_counters = true };
	struct subgroup *subgroup;

	live_tasks_open(&options);
	cr_assert_eq(sandbox_add(sandbox, "running", &subgroup, ERROR), 0);
	spinner = run_in(subgroup, spin, NULL);
	running.folder = folder_of(subgroup_path(subgroup));
	running.control = open(running.folder, O_DIRECTORY | O_CLOEXEC);
}

static void stop_tenant(void)
{
	child_stop(spinner, ERROR);
	live_tasks_close();
}

TestSuite(pause, .init = start_tenant, .fini = stop_tenant, .timeout = 60);

static bool file_has(const char *name, const char *part)
{
	char *const text = file_text("%s/%s", running.folder, name);
	const bool found = strstr(text, part);

	free(text);
	return found;
}

Test(pause, ends_at_its_limit_though_nobody_ends_it)
{
	cr_assert_eq(pause_begin(&running, 1, 60 * NS_PER_MS, ERROR), 0);
	while (!pause_has_expired())
		usleep(1000);
	cr_expect(file_has("cgroup.freeze", "0"));
	cr_expect_eq(pause_end(ERROR), 0);

	cr_assert_eq(pause_begin(&running, 1, 30 * NS_PER_S, ERROR), 0);
	cr_expect(file_has("cgroup.freeze", "1") && !pause_has_expired());
	cr_expect_eq(pause_end(ERROR), 0);
	cr_expect(file_has("cgroup.freeze", "0"));
}

#ifdef __x86_64__
/* Returns 0 if no process has this line as its name. */
static long process_named(const char *line)
{
	glob_t paths;
	long id = 0;

	cr_assert_eq(glob("/proc/[0-9]*", 0, NULL, &paths), 0);
	for (size_t i = 0; !id && i < paths.gl_pathc; i++) {
		char *const name = file_text("%s/comm", paths.gl_pathv[i]);

		if (name && !strcmp(name, line))
			id = strtol(paths.gl_pathv[i] + strlen("/proc/"), NULL, 10);
		free(name);
	}
	globfree(&paths);
	return id;
}

/* The timer of an empty VM has a kernel thread, which stands for KVM's worker before Linux 6.12. */
Test(pause, does_not_wait_for_a_kernel_thread)
{
	const int vm = ioctl(open("/dev/kvm", O_RDWR | O_CLOEXEC), KVM_CREATE_VM, 0);
	const int members = openat(running.control, "cgroup.procs", O_WRONLY | O_CLOEXEC);
	char name[32];
	long thread;

	if (vm < 0)
		cr_skip_test("the kernel thread comes from KVM");
	cr_assert_eq(ioctl(vm, KVM_CREATE_IRQCHIP, 0), 0);
	cr_assert_eq(ioctl(vm, KVM_CREATE_PIT2, &(struct kvm_pit_config){ 0 }), 0);
	snprintf(name, sizeof(name), "kvm-pit/%d\n", getpid());
	thread = process_named(name);
	if (!thread)
		cr_skip_test("this pid namespace hides kernel threads");
	while (dprintf(members, "%ld", thread) < 0) /* It can be moved once it has started. */
		usleep(1000);

	cr_assert_eq(pause_begin(&running, 1, 30 * NS_PER_S, ERROR), 0);
	cr_expect_not(pause_has_expired());
	cr_expect(file_has("cgroup.freeze", "1") && file_has("cgroup.events", "frozen 0"));
	cr_expect_eq(pause_end(ERROR), 0);
	close(vm);
}
#endif
