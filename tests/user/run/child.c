#include "user/run/child.h"

#include <pthread.h>
#include <pwd.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/support/support.h"
#include "tests/user/run/freezer.h"
#include "user/base/clock.h"
#include "user/base/error.h"
#include "user/base/file.h"
#include "user/base/interrupt.h"
#include "user/base/memory.h"
#include "user/host/cgroup.h"

#define SHELL(script) ((char *const[]){ "sh", "-c", script, NULL })

static struct sandbox *sandbox;
static struct subgroup *subgroup;

static void open_subgroup(void)
{
	needs_root();
	cr_assert_eq(sandbox_open(&sandbox, ERROR), 0);
	cr_assert_eq(sandbox_add(sandbox, "../a name", &subgroup, ERROR), 0);
}

static void close_subgroup(void)
{
	sandbox_close(sandbox);
}

TestSuite(child, .fini = close_subgroup);

static int run(struct child_spec spec)
{
	struct child *child = NULL;
	int err;

	spec.name = "job";
	err = child_start(subgroup, &spec, &child, ERROR);
	return err ? err : child_wait(&child, 1, INT64_MAX, ERROR);
}

static void expect_empty_subgroup(void)
{
	char *mount = NULL, *members;

	cr_assert_eq(cgroup_mount(&mount, ERROR), 0);
	members = file_text("%s%s/cgroup.procs", mount, subgroup_path(subgroup));
	cr_expect_str_eq(members, "");
	free(members);
	free(mount);
}

Test(child, runs_in_its_subgroup_and_folder_on_its_cpu)
{
	const int cpu = sched_getcpu();
	char *expected, *seen;
	cpu_set_t cpus;

	open_subgroup();
	CPU_ZERO(&cpus);
	CPU_SET(cpu, &cpus);
	unsetenv("SUDO_UID");
	cr_assert_eq(
		run((struct child_spec){
			.command = SHELL("grep -hE '^(0::|Cpus_allowed_list)' /proc/self/cgroup "
					 "/proc/self/status >seen"),
			.directory = scratch_path(""),
			.cpus = &cpus }),
		1);
	expected = xasprintf("%s\nCpus_allowed_list:\t%d\n", subgroup_path(subgroup), cpu);
	seen = file_text("%s", scratch_path("seen"));
	cr_expect(strstr(seen, expected), "%s", seen);
	free(expected);
	free(seen);
}

Test(child, each_failure_names_its_cause)
{
	open_subgroup();
	cr_expect_eq(run((struct child_spec){
			     .command = SHELL(
				     "seq 100000 >&2; printf 'no \\033disk\\n\\n' >&2; exit 3") }),
		     -ECHILD);
	expect_message("job failed with status 3, after saying \"no \\x1bdisk\";");
	cr_expect_eq(run((struct child_spec){ .command = SHELL("kill -TERM $$") }), -ECHILD);
	expect_message("job was killed by signal 15 (Terminated);");
	cr_expect_eq(
		run((struct child_spec){ .command = SHELL("yes >&2"), .limit_ns = 50 * NS_PER_MS }),
		-ETIMEDOUT);
	expect_message("job did not finish within 0.05 s");
	setenv("PATH", "/usr/bin:/bin", 1);
	cr_expect_eq(run((struct child_spec){ .command = (char *const[]){ "true; true", NULL } }),
		     -ENOENT);
	expect_message("command 'true; true' not found");
	cr_expect_eq(run((struct child_spec){ .command = SHELL(""), .directory = "/no/such" }),
		     -ENOENT);
	expect_message("working directory /no/such");
	expect_empty_subgroup();
}

Test(child, leftovers_die_and_the_subgroup_serves_again)
{
	open_subgroup();
	for (int i = 0; i < 5; i++) {
		cr_assert_eq(run((struct child_spec){
				     .command = SHELL("setsid sleep 60 & sleep 60 &") }),
			     1, "%s", messages());
		expect_empty_subgroup();
	}
}

Test(child, under_sudo_a_command_is_the_invokers)
{
	const struct passwd *const user = getpwnam("daemon");
	char uid[16], gid[16], *script;

	open_subgroup();
	cr_assert(user);
	snprintf(uid, sizeof(uid), "%u", user->pw_uid);
	snprintf(gid, sizeof(gid), "%u", user->pw_gid);
	setenv("SUDO_UID", uid, 1);
	setenv("SUDO_GID", gid, 1);
	script = xasprintf("[ \"$(id) $USER $HOME\" = \"$(id daemon) daemon %s\" ]", user->pw_dir);
	cr_expect_eq(run((struct child_spec){ .command = SHELL(script) }), 1);
	free(script);
}

Test(child, the_first_of_two_to_end_is_reported)
{
	const struct child_spec slow = { .name = "slow", .command = SHELL("sleep 60") };
	const struct child_spec fast = { .name = "fast", .command = SHELL("cat") };
	struct child *children[2];
	struct subgroup *other;

	open_subgroup();
	cr_assert_eq(sandbox_add(sandbox, "../a name", &other, ERROR), 0);
	cr_assert_eq(child_start(subgroup, &slow, &children[0], ERROR), 0);
	cr_assert_eq(child_start(other, &fast, &children[1], ERROR), 0);
	cr_expect_eq(child_wait(children, 2, INT64_MAX, ERROR), 1);
	cr_expect(children[0] && !children[1]);
	cr_expect_eq(child_wait(children, 2, monotonic_ns() + NS_PER_MS, ERROR), 0);
	cr_expect_eq(child_stop(children[0], ERROR), 0);
}

Test(child, of_two_that_have_ended_the_elder_is_reported)
{
	const struct child_spec spec = { .name = "job", .command = SHELL("exit") };
	struct child *children[2];
	siginfo_t end;

	cr_assert_eq(child_start(NULL, &spec, &children[1], ERROR), 0);
	cr_assert_eq(waitid(P_ALL, 0, &end, WEXITED | WNOWAIT), 0);
	cr_assert_eq(child_start(NULL, &spec, &children[0], ERROR), 0);
	usleep(50000);
	cr_expect_eq(child_wait(children, 2, INT64_MAX, ERROR), 1);
	cr_expect(children[0] && !children[1]);
	child_stop(children[0], ERROR);
	child_stop(children[1], ERROR);
}

Test(child, ctrl_c_is_not_a_failure)
{
	const struct child_spec spec = { .name = "job", .command = SHELL("sleep 60") };
	struct child *child;

	open_subgroup();
	setpgid(0, 0);
	cr_assert_eq(getpgrp(), getpid());
	interrupt_catch();
	cr_assert_eq(child_start(subgroup, &spec, &child, ERROR), 0);
	kill(0, SIGINT);
	cr_expect_eq(child_wait(&child, 1, INT64_MAX, ERROR), -EINTR);
	cr_expect_eq(child_stop(child, ERROR), 0);
	cr_expect_str_eq(messages(), "");
}

static void *count(void *counter)
{
	while (atomic_fetch_add((atomic_long *)counter, 1) >= 0)
		;
	return NULL;
}

static int count_in_a_thread(void *counter, struct error *error __attribute__((unused)))
{
	pthread_t thread;

	return pthread_create(&thread, NULL, count, counter) || pthread_join(thread, NULL);
}

Test(child, a_frozen_function_stands_still)
{
	atomic_long *const counter = mmap(NULL, sizeof(*counter), PROT_READ | PROT_WRITE,
					  MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	const struct child_spec spec = { .name = "job",
					 .function = count_in_a_thread,
					 .argument = counter };
	struct child *child;
	long seen = 0;

	open_subgroup();
	cr_assert_eq(child_start(subgroup, &spec, &child, ERROR), 0);
	for (int i = 0; i < 3; i++) {
		cr_assert_eq(set_frozen(subgroup, false), 0);
		while (*counter == seen)
			cr_assert_eq(child_wait(&child, 1, monotonic_ns() + NS_PER_MS, ERROR), 0);
		cr_assert_eq(set_frozen(subgroup, true), 0);
		seen = *counter;
		usleep(10000);
		cr_expect_eq(*counter, seen);
	}
	cr_expect_eq(child_stop(child, ERROR), 0);
	expect_empty_subgroup();
}
