#include "user/run/launch.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "user/base/memory.h"
#include "user/run/run_as.h"

#define LIFELINE_FD_MIN 20 /* Above those that scripts redirect. */

enum launch_step {
	STEP_STREAMS,
	STEP_PIN,
	STEP_LOGIN,
	STEP_DIRECTORY,
	STEP_EXECUTE
};

/* What a child that cannot begin tells its parent. */
struct failure {
	enum launch_step step;
	int err;
};

/* What the new process needs, made ready before the fork. */
struct launch {
	const struct child_spec *spec;
	char **environment;
	int stderr_pipe[2], failure_pipe[2], lifeline[2];
};

static _Noreturn void give_up(const struct launch *launch, enum launch_step step)
{
	const struct failure failure = { step, last_error() };

	_exit(write(launch->failure_pipe[1], &failure, sizeof(failure)) < 0 ? 126 : 127);
}

/* Ignoring a signal first drops one that was sent to the parent's group before setsid(). */
static void leave_terminal(void)
{
	static const int signals[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE };
	sigset_t none;

	setsid();
	for (size_t i = 0; i < COUNT_OF(signals); i++) {
		signal(signals[i], SIG_IGN);
		signal(signals[i], SIG_DFL);
	}
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
}

/* The guardian of a child without a subgroup is the kernel. It signals the owner of a pipe's
 * reading end when the other end closes, as it does even after kill -9. Here the owner is the
 * process group, the signal is SIGKILL, and the command inherits the reading end. */
static void hold_lifeline(int lifeline)
{
	if (lifeline < 0)
		return;
	fcntl(lifeline, F_SETOWN, -getpid());
	fcntl(lifeline, F_SETSIG, SIGKILL);
	fcntl(lifeline, F_SETFL, O_ASYNC);
	fcntl(lifeline, F_DUPFD, LIFELINE_FD_MIN);
}

static _Noreturn void begin(const struct launch *launch, struct error *error)
{
	const struct child_spec *const spec = launch->spec;
	const int null = open("/dev/null", O_RDWR | O_CLOEXEC);

	leave_terminal();
	if (null < 0 || dup2(null, STDIN_FILENO) < 0 ||
	    dup2(spec->output ? spec->output : null, STDOUT_FILENO) < 0 ||
	    dup2(launch->stderr_pipe[1], STDERR_FILENO) < 0)
		give_up(launch, STEP_STREAMS);
	if (spec->cpus && sched_setaffinity(0, sizeof(*spec->cpus), spec->cpus))
		give_up(launch, STEP_PIN);
	if (spec->command && login_enter())
		give_up(launch, STEP_LOGIN);
	prctl(PR_SET_PDEATHSIG, SIGKILL); /* Should the guardian die too. setuid() clears this. */
	if (!spec->command) {
		int status;

		close(launch->failure_pipe[1]);
		status = spec->function(spec->argument, error);
		error_to_warning(error);
		_exit(status);
	}
	if (spec->directory && chdir(spec->directory))
		give_up(launch, STEP_DIRECTORY);
	close_range(STDERR_FILENO + 1, ~0U, CLOSE_RANGE_CLOEXEC);
	hold_lifeline(launch->lifeline[0]);
	execvpe(spec->command[0], spec->command, launch->environment);
	give_up(launch, STEP_EXECUTE);
}

static int explain_failure(const struct child_spec *spec, struct failure failure,
			   struct error *error)
{
	const char *const name = spec->name, *const cause = strerror(-failure.err);
	const int err = failure.err;

	if (failure.step == STEP_STREAMS)
		return fail(error, err, "%s: cannot use /dev/null: %s; check that it exists", name,
			    cause);
	if (failure.step == STEP_PIN)
		return fail(error, err,
			    "%s: cannot run on the chosen CPUs; check that they are online", name);
	if (failure.step == STEP_LOGIN)
		return fail(error, err, "%s: cannot become the user who ran sudo: %s", name, cause);
	if (failure.step == STEP_DIRECTORY)
		return fail(error, err,
			    "%s: cannot enter its working directory %s: %s; restore that folder",
			    name, spec->directory, cause);
	if (err == -ENOENT)
		return fail(
			error, err,
			"%s: command '%s' not found; give its whole path, or use sh -c '...' for "
			"a line of shell",
			name, spec->command[0]);
	return fail(error, err, "%s: cannot run '%s': %s; check its path and rights", name,
		    spec->command[0], cause);
}

/* The pipe closes without a word when the command is executed or the function called. */
static int await_beginning(const struct launch *launch, struct error *error)
{
	struct failure failure;
	ssize_t length;

	do
		length = read(launch->failure_pipe[0], &failure, sizeof(failure));
	while (length < 0 && errno == EINTR);
	return length == sizeof(failure) ? explain_failure(launch->spec, failure, error) : 0;
}

void close_if_open(int *fd)
{
	if (*fd >= 0)
		close(*fd);
	*fd = -1;
}

static bool sets(char *const *variables, const char *variable)
{
	for (; variables && *variables; variables++)
		if (!strncmp(*variables, variable, strcspn(variable, "=") + 1))
			return true;
	return false;
}

/* Borrows the strings. */
static char **environment_with(char *const *variables)
{
	char **all = NULL;
	size_t count = 0;

	for (char *const *usual = login_environment(); *usual; usual++)
		if (!sets(variables, *usual))
			*APPEND(all, count) = *usual;
	for (; variables && *variables; variables++)
		*APPEND(all, count) = *variables;
	*APPEND(all, count) = NULL;
	return all;
}

/* As subgroup_fork(), without a subgroup. */
static int plain_fork(int *pidfd, struct error *error)
{
	pid_t pid;
	int err;

	signal(SIGCHLD, SIG_DFL); /* If it was inherited as ignored, exit statuses would be lost. */
	pid = fork();
	if (pid < 0)
		return fail(error, last_error(), "cannot start a process: %m; check `ulimit -u`");
	if (pid == 0 || (*pidfd = (int)syscall(SYS_pidfd_open, pid, 0)) >= 0)
		return pid;
	err = fail(error, last_error(), "cannot watch a process: %m; it takes Linux 5.3 or later");
	kill(pid, SIGKILL);
	waitpid(pid, NULL, 0);
	return err;
}

int process_launch(struct subgroup *subgroup, const struct child_spec *spec, struct process *out,
		   struct error *error)
{
	struct launch launch = { .spec = spec,
				 .stderr_pipe = { -1, -1 },
				 .failure_pipe = { -1, -1 },
				 .lifeline = { -1, -1 } };
	int err;

	out->pidfd = -1;
	launch.environment = environment_with(spec->variables);
	if (pipe2(launch.stderr_pipe, O_CLOEXEC) || pipe2(launch.failure_pipe, O_CLOEXEC) ||
	    (!subgroup && pipe2(launch.lifeline, O_CLOEXEC)) ||
	    fcntl(launch.stderr_pipe[0], F_SETFL, O_NONBLOCK))
		out->pid = fail(error, last_error(), "%s: %m; check `ulimit -n`", spec->name);
	else if ((out->pid = subgroup ? subgroup_fork(subgroup, &out->pidfd, error)
				      : plain_fork(&out->pidfd, error)) == 0)
		begin(&launch, error);
	free(launch.environment);
	out->lifeline = launch.lifeline[1];
	close_if_open(&launch.lifeline[0]);
	out->stderr_pipe = launch.stderr_pipe[0];
	close_if_open(&launch.stderr_pipe[1]);
	close_if_open(&launch.failure_pipe[1]);
	err = out->pid < 0 ? out->pid : await_beginning(&launch, error);
	close_if_open(&launch.failure_pipe[0]);
	return err;
}
