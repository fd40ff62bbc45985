#include <glob.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/support/support.h"
#include "tests/user/run/freezer.h"
#include "user/base/file.h"
#include "user/base/memory.h"
#include "user/host/cgroup.h"
#include "user/run/child.h"

static int idle(void *unused, struct error *error __attribute__((unused)))
{
	(void)unused;
	return pause();
}

/* Runs rounds for ever, or stands still after one, with a frozen process that is not its child. */
static _Noreturn void experiment(bool stand_still)
{
	const struct child_spec function = { .name = "idle", .function = idle };
	const struct child_spec command = {
		.name = "job", .command = (char *const[]){ "sh", "-c", "sleep 100 &", NULL }
	};
	struct child *children[2] = { 0 };
	struct sandbox *sandbox;
	struct subgroup *subgroups[2];

	while (!sandbox_open(&sandbox, ERROR) && !sandbox_add(sandbox, "a", &subgroups[0], ERROR) &&
	       !sandbox_add(sandbox, "b", &subgroups[1], ERROR) &&
	       !child_start(subgroups[0], &function, &children[0], ERROR) &&
	       !set_frozen(subgroups[0], true) &&
	       !child_start(subgroups[1], &command, &children[1], ERROR)) {
		siginfo_t end;

		if (stand_still && !waitid(P_ALL, 0, &end, WEXITED | WNOWAIT) &&
		    !set_frozen(subgroups[1], true))
			kill(getpid(), SIGSTOP);
		if (child_wait(children, 2, INT64_MAX, ERROR) != 1 ||
		    child_stop(children[0], ERROR))
			break;
		sandbox_close(sandbox);
	}
	_exit(1);
}

/* In a group of its own. Whatever it orphans becomes a child of this process. */
static pid_t start_experiment(bool stand_still)
{
	pid_t pid;

	cr_assert_eq(prctl(PR_SET_CHILD_SUBREAPER, 1), 0);
	pid = fork();
	cr_assert_geq(pid, 0);
	if (pid == 0)
		experiment(stand_still);
	setpgid(pid, pid);
	return pid;
}

/* A process that survives makes this hang, until the test's time limit. */
static void reap_all(void)
{
	while (wait(NULL) > 0)
		;
}

static bool has_cgroup(pid_t owner)
{
	char *mount = NULL, *pattern;
	glob_t found;
	bool exists;

	cr_assert_eq(cgroup_mount(&mount, ERROR), 0);
	pattern = xasprintf("%s/cotenant-%d-*", mount, owner);
	exists = glob(pattern, 0, NULL, &found) == 0;
	globfree(&found);
	free(pattern);
	free(mount);
	return exists;
}

static void open_and_close_a_sandbox(void)
{
	struct sandbox *sandbox = NULL;

	cr_assert_eq(sandbox_open(&sandbox, ERROR), 0);
	sandbox_close(sandbox);
}

Test(guardian, kill_9_at_any_moment_leaves_nothing, .timeout = 50)
{
	uint64_t seed = 1;

	needs_root();
	for (int i = 0; i < 100; i++) {
		const pid_t owner = start_experiment(false);
		int status = 0;

		usleep(draw(&seed, i % 2 ? 3000 : 20000));
		cr_assert_eq(kill(-owner, SIGKILL), 0);
		cr_assert_eq(waitpid(owner, &status, 0), owner);
		cr_assert(WIFSIGNALED(status), "the experiment failed by itself");
		reap_all();
		cr_assert_not(has_cgroup(owner), "round %d", i);
	}
}

Test(guardian, the_next_run_clears_up_after_the_dead_only, .timeout = 50)
{
	char *children;
	pid_t owner;
	int status = 0;

	needs_root();
	owner = start_experiment(true);
	cr_assert_eq(waitpid(owner, &status, WUNTRACED), owner);
	cr_assert(WIFSTOPPED(status));
	open_and_close_a_sandbox();
	cr_expect(has_cgroup(owner));

	children = file_text("/proc/%d/task/%d/children", owner, owner);
	cr_assert(children && *children);
	kill((pid_t)strtol(children, NULL, 10), SIGKILL); /* The guardian is the eldest. */
	kill(owner, SIGKILL);
	free(children);
	while (has_cgroup(owner)) /* The two take a moment to die and unlock. */
		open_and_close_a_sandbox();
	reap_all();
}
