#include "user/run/sandbox.h"

#include <ctype.h>
#include <fcntl.h>
#include <linux/sched.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "user/base/memory.h"
#include "user/host/cgroup.h"
#include "user/run/cgroup_files.h"
#include "user/run/guardian.h"

struct subgroup {
	const struct sandbox *sandbox;
	char *path; /* Absolute. */
	int folder;
};

struct sandbox {
	struct guardian guardian;
	size_t mount_length;
	struct subgroup **subgroups;
	size_t subgroup_count;
};

static int make_cgroup(const char *path, struct error *error)
{
	if (mkdir(path, 0755))
		return fail(error, last_error(),
			    "%s: %m; making cgroups needs root and a writable mount", path);
	return 0;
}

int sandbox_open(struct sandbox **out, struct error *error)
{
	struct sandbox sandbox = { 0 };
	char *mount = NULL;
	int err = cgroup_mount(&mount, error);

	if (err)
		return err;
	signal(SIGCHLD, SIG_DFL); /* If it was inherited as ignored, exit statuses would be lost. */
	sandbox.mount_length = strlen(mount);
	err = guardian_start(mount, &sandbox.guardian, error);
	free(mount);
	if (err)
		return err;
	err = make_cgroup(sandbox.guardian.cgroup, error);
	if (err)
		guardian_finish(&sandbox.guardian);
	else
		*out = xmemdup(&sandbox, 1, sizeof(sandbox));
	return err;
}

void sandbox_close(struct sandbox *sandbox)
{
	if (!sandbox)
		return;
	guardian_finish(&sandbox->guardian);
	for (size_t i = 0; i < sandbox->subgroup_count; i++) {
		close(sandbox->subgroups[i]->folder);
		free(sandbox->subgroups[i]->path);
		free(sandbox->subgroups[i]);
	}
	free(sandbox->subgroups);
	free(sandbox);
}

int sandbox_add(struct sandbox *sandbox, const char *name, struct subgroup **out,
		struct error *error)
{
	const char *const root = sandbox->guardian.cgroup;
	char *const path = xasprintf("%s/%zu-%.64s", root, sandbox->subgroup_count, name);
	struct subgroup subgroup = { sandbox, path, -1 };
	int err;

	for (char *c = path + strlen(root) + 1; *c; c++)
		if (!isalnum((unsigned char)*c) && *c != '-')
			*c = '_';
	err = make_cgroup(path, error);
	if (!err && (subgroup.folder = open(path, O_DIRECTORY | O_CLOEXEC)) < 0)
		err = fail(error, last_error(), "%s: %m; check `ulimit -n`", path);
	if (err) {
		free(path);
		return err;
	}
	*out = xmemdup(&subgroup, 1, sizeof(subgroup));
	*APPEND(sandbox->subgroups, sandbox->subgroup_count) = *out;
	return 0;
}

int sandbox_promise_thaw(const struct sandbox *sandbox, const char *cgroup, struct error *error)
{
	return guardian_promise_thaw(&sandbox->guardian, cgroup, error);
}

const char *subgroup_path(const struct subgroup *subgroup)
{
	return subgroup->path + subgroup->sandbox->mount_length;
}

static int report(const struct subgroup *subgroup, const char *action, int err, struct error *error)
{
	if (err == -ETIMEDOUT)
		return fail(error, err,
			    "cannot %s %s: a task is stuck in the kernel; look for state D in ps",
			    action, subgroup->path);
	return err ? fail(error, err, "cannot %s %s: %s", action, subgroup->path, strerror(-err))
		   : 0;
}

int subgroup_kill(struct subgroup *subgroup, struct error *error)
{
	return report(subgroup, "empty", control_empty(subgroup->folder), error);
}

int subgroup_fork(struct subgroup *subgroup, int *pidfd, struct error *error)
{
	struct clone_args args = { .flags = CLONE_INTO_CGROUP | CLONE_PIDFD,
				   .pidfd = (uintptr_t)pidfd,
				   .exit_signal = SIGCHLD,
				   .cgroup = subgroup->folder };
	/* Born frozen, it would hold the lifeline for ever. */
	const int err = report(subgroup, "thaw", control_resume(subgroup->folder), error);
	pid_t *thread_id = NULL;
	long pid;

	*pidfd = -1;
	if (err)
		return err;
	/* As fork() does, renew the C library's copy of the thread's id. Otherwise, what the child
	 * does to pthread_self() would happen to its parent. */
	if (!prctl(PR_GET_TID_ADDRESS, &thread_id) && thread_id) {
		args.flags |= CLONE_CHILD_SETTID | CLONE_CHILD_CLEARTID;
		args.child_tid = (uintptr_t)thread_id;
	}
	pid = syscall(SYS_clone3, &args, sizeof(args));
	if (pid < 0)
		return fail(error, last_error(),
			    "cannot start a process in %s: %m; check `ulimit -u`, and that a "
			    "container allows clone3",
			    subgroup->path);
	if (pid == 0)
		guardian_disown(&subgroup->sandbox->guardian);
	return (int)pid;
}
