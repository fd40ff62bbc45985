#include "user/run/child.h"

#include <ctype.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "user/base/clock.h"
#include "user/base/error.h"
#include "user/base/interrupt.h"
#include "user/base/memory.h"
#include "user/run/login.h"

#define TAIL_SIZE 512
#define PIPE_SIZE 65536
#define LIFELINE_FD_MIN 20 /* Above those that scripts redirect. */

struct child {
	struct cell *cell;
	char *name;
	pid_t pid;
	int pidfd, stderr_pipe; /* The pipe is -1 after its end. */
	int lifeline;           /* Without a cell; otherwise -1. */
	bool lingers;
	int64_t start_ns, limit_ns, deadline_ns;
	char tail[TAIL_SIZE + 1]; /* The end of its stderr. */
	size_t tail_length;
};

enum step {
	STEP_STREAMS,
	STEP_PIN,
	STEP_LOGIN,
	STEP_DIRECTORY,
	STEP_EXECUTE
};

/* What a child that cannot begin tells its parent. */
struct setback {
	enum step step;
	int err;
};

/* What the new process needs, made ready before the fork. */
struct launch {
	const struct child_spec *spec;
	const struct login *login;
	char **environment;
	int stderr_pipe[2], setback_pipe[2], lifeline[2];
};

static _Noreturn void give_up(const struct launch *launch, enum step step)
{
	const struct setback setback = { step, last_error() };

	_exit(write(launch->setback_pipe[1], &setback, sizeof(setback)) < 0 ? 126 : 127);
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

/* The guardian of a child without a cell is the kernel. It signals the owner of a pipe's reading
 * end when the other end closes, as it does even after kill -9. Here the owner is the process
 * group, the signal is SIGKILL, and the command inherits the reading end. */
static void hold_lifeline(int lifeline)
{
	if (lifeline < 0)
		return;
	fcntl(lifeline, F_SETOWN, -getpid());
	fcntl(lifeline, F_SETSIG, SIGKILL);
	fcntl(lifeline, F_SETFL, O_ASYNC);
	fcntl(lifeline, F_DUPFD, LIFELINE_FD_MIN);
}

static _Noreturn void begin(const struct launch *launch)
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
	if (spec->command && login_enter(launch->login))
		give_up(launch, STEP_LOGIN);
	prctl(PR_SET_PDEATHSIG, SIGKILL); /* Should the guardian die too. setuid() clears this. */
	if (!spec->command) {
		close(launch->setback_pipe[1]);
		_exit(spec->function(spec->argument));
	}
	if (spec->directory && chdir(spec->directory))
		give_up(launch, STEP_DIRECTORY);
	close_range(STDERR_FILENO + 1, ~0U, CLOSE_RANGE_CLOEXEC);
	hold_lifeline(launch->lifeline[0]);
	execvpe(spec->command[0], spec->command, launch->environment);
	give_up(launch, STEP_EXECUTE);
}

static int explain_setback(const struct child_spec *spec, struct setback setback)
{
	const char *const name = spec->name, *const cause = strerror(-setback.err);
	const int err = setback.err;

	if (setback.step == STEP_STREAMS)
		return fail(err, "%s: cannot use /dev/null: %s; check that it exists", name, cause);
	if (setback.step == STEP_PIN)
		return fail(err, "%s: cannot run on the chosen CPUs; check that they are online",
			    name);
	if (setback.step == STEP_LOGIN)
		return fail(err, "%s: cannot become the user who ran sudo: %s", name, cause);
	if (setback.step == STEP_DIRECTORY)
		return fail(err,
			    "%s: cannot enter its working directory %s: %s; restore that folder",
			    name, spec->directory, cause);
	if (err == -ENOENT)
		return fail(
			err,
			"%s: command '%s' not found; give its whole path, or use sh -c '...' for "
			"a line of shell",
			name, spec->command[0]);
	return fail(err, "%s: cannot run '%s': %s; check its path and rights", name,
		    spec->command[0], cause);
}

/* The pipe closes without a word when the command is executed or the function called. */
static int await_beginning(const struct launch *launch)
{
	struct setback setback;
	ssize_t length;

	do
		length = read(launch->setback_pipe[0], &setback, sizeof(setback));
	while (length < 0 && errno == EINTR);
	return length == sizeof(setback) ? explain_setback(launch->spec, setback) : 0;
}

static void close_if_open(int *fd)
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
static char **environment_with(const struct login *login, char *const *variables)
{
	char **all = NULL;
	size_t count = 0;

	for (char *const *usual = login_environment(login); *usual; usual++)
		if (!sets(variables, *usual))
			*APPEND(all, count) = *usual;
	for (; variables && *variables; variables++)
		*APPEND(all, count) = *variables;
	*APPEND(all, count) = NULL;
	return all;
}

/* As cell_fork(), without a cell. */
static int plain_fork(int *pidfd)
{
	pid_t pid;
	int err;

	signal(SIGCHLD, SIG_DFL); /* If it was inherited as ignored, exit statuses would be lost. */
	pid = fork();
	if (pid < 0)
		return fail(last_error(), "cannot start a process: %m; check `ulimit -u`");
	if (pid == 0 || (*pidfd = (int)syscall(SYS_pidfd_open, pid, 0)) >= 0)
		return pid;
	err = fail(last_error(), "cannot watch a process: %m; it takes Linux 5.3 or later");
	kill(pid, SIGKILL);
	waitpid(pid, NULL, 0);
	return err;
}

int child_start(struct cell *cell, const struct child_spec *spec, struct child **out)
{
	struct launch launch = { .spec = spec,
				 .login = login_of_invoker(),
				 .stderr_pipe = { -1, -1 },
				 .setback_pipe = { -1, -1 },
				 .lifeline = { -1, -1 } };
	struct child *const child = xcalloc(1, sizeof(*child));
	int err;

	*child = (struct child){ .cell = cell,
				 .name = xstrdup(spec->name),
				 .pidfd = -1,
				 .lingers = spec->lingers,
				 .limit_ns = spec->limit_ns };
	launch.environment = environment_with(launch.login, spec->variables);
	if (pipe2(launch.stderr_pipe, O_CLOEXEC) || pipe2(launch.setback_pipe, O_CLOEXEC) ||
	    (!cell && pipe2(launch.lifeline, O_CLOEXEC)) ||
	    fcntl(launch.stderr_pipe[0], F_SETFL, O_NONBLOCK))
		child->pid = fail(last_error(), "%s: %m; check `ulimit -n`", spec->name);
	else if ((child->pid = cell ? cell_fork(cell, &child->pidfd) : plain_fork(&child->pidfd)) ==
		 0)
		begin(&launch);
	free(launch.environment);
	child->lifeline = launch.lifeline[1];
	close_if_open(&launch.lifeline[0]);
	child->stderr_pipe = launch.stderr_pipe[0];
	close_if_open(&launch.stderr_pipe[1]);
	close_if_open(&launch.setback_pipe[1]);
	err = child->pid < 0 ? child->pid : await_beginning(&launch);
	close_if_open(&launch.setback_pipe[0]);
	if (err) {
		child_stop(child);
		return err;
	}
	child->start_ns = monotonic_ns();
	if (!spec->limit_ns ||
	    __builtin_add_overflow(child->start_ns, spec->limit_ns, &child->deadline_ns))
		child->deadline_ns = INT64_MAX;
	*out = child;
	return 0;
}

int child_stop(struct child *child)
{
	int err = 0;

	if (!child)
		return 0;
	if (child->pid > 0)
		kill(child->pid, SIGKILL); /* It may have left the cell. */
	if (child->cell)
		err = cell_kill(child->cell);
	else if (child->pid > 0)
		kill(-child->pid, SIGKILL);
	if (child->pid > 0)
		waitpid(child->pid, NULL, err ? WNOHANG : 0);
	close_if_open(&child->pidfd);
	close_if_open(&child->stderr_pipe);
	close_if_open(&child->lifeline);
	free(child->name);
	free(child);
	return err;
}

/* One read takes all that a pipe holds. */
static void read_stderr(struct child *child)
{
	char text[TAIL_SIZE + PIPE_SIZE];
	ssize_t length;

	if (child->stderr_pipe < 0)
		return;
	length = read(child->stderr_pipe, text + child->tail_length, PIPE_SIZE);
	if (length == 0)
		close_if_open(&child->stderr_pipe);
	if (length <= 0)
		return;
	memcpy(text, child->tail, child->tail_length);
	length += (ssize_t)child->tail_length;
	child->tail_length = length < TAIL_SIZE ? length : TAIL_SIZE;
	memcpy(child->tail, text + length - child->tail_length, child->tail_length);
}

static const char *last_line(struct child *child)
{
	size_t start;

	read_stderr(child);
	start = child->tail_length;
	while (start && isspace((unsigned char)child->tail[start - 1]))
		start--;
	child->tail[start] = '\0';
	while (start && !strchr("\r\n", child->tail[start - 1]))
		start--;
	return child->tail + start;
}

/* Takes over what. */
static int explain_end(struct child *child, int err, char *what, const char *remedy)
{
	const char *const line = last_line(child);

	fail(err, "%s %s%s%s%s; %s", child->name, what, *line ? ", after saying \"" : "", line,
	     *line ? "\"" : "", remedy);
	free(what);
	return err;
}

/* Leaves the child a zombie, so that its pid stays its own until child_stop(). */
static int judge_exit(struct child *child)
{
	siginfo_t end = { 0 };

	if (waitid(P_PID, child->pid, &end, WEXITED | WNOWAIT))
		return fail(last_error(), "%s: cannot learn how it ended: %m", child->name);
	if (end.si_code == CLD_EXITED && end.si_status == 0)
		return 1;
	if (interrupted()) /* A service manager signals every process at once. */
		return -EINTR;
	if (end.si_code == CLD_EXITED)
		return explain_end(child, -ECHILD,
				   xasprintf("failed with status %d", end.si_status),
				   "check that it succeeds when run alone, again and again");
	return explain_end(
		child, -ECHILD,
		xasprintf("was killed by signal %d (%s)", end.si_status, strsignal(end.si_status)),
		"check that it succeeds when run alone, and that memory suffices");
}

/* Returns 0 if the child runs on, and otherwise as child_wait() does. */
static int attend(struct child **entry, const struct pollfd events[2], int64_t polled_ns)
{
	struct child *const child = *entry;
	int result = 0, err;

	if (events[1].revents)
		read_stderr(child);
	if (events[0].revents)
		result = judge_exit(child);
	else if (polled_ns >= child->deadline_ns)
		result = explain_end(
			child, -ETIMEDOUT,
			xasprintf("did not finish within %g s", seconds_of(child->limit_ns)),
			"give it less to do, or a longer time limit");
	if (!result || result == -EINTR)
		return result;
	if (result > 0 && child->lingers) {
		close_if_open(&child->pidfd);
		child->deadline_ns = INT64_MAX;
		return result;
	}
	*entry = NULL;
	err = child_stop(child);
	return err ? err : result;
}

/* The eldest is attended first. Else one that is started again, and ends again before each poll,
 * would hide the end of the others for ever. */
static size_t eldest_ended(struct child *const *children, const struct pollfd *events, size_t count)
{
	int64_t start_ns = INT64_MAX;
	size_t eldest = 0;

	for (size_t i = 0; i < count; i++) {
		if (children[i] && events[2 * i].revents && children[i]->start_ns < start_ns) {
			start_ns = children[i]->start_ns;
			eldest = i;
		}
	}
	return eldest;
}

int child_wait(struct child **children, size_t count, int64_t deadline_ns)
{
	struct pollfd *const events = xcalloc(2 * count + 1, sizeof(*events));
	int64_t polled_ns;
	int result;

	do {
		int64_t wake_ns = deadline_ns;
		size_t first;

		for (size_t i = 0; i < count; i++) {
			const struct child *const child = children[i];

			events[2 * i] = (struct pollfd){ child ? child->pidfd : -1, POLLIN, 0 };
			events[2 * i + 1] =
				(struct pollfd){ child ? child->stderr_pipe : -1, POLLIN, 0 };
			if (child && child->deadline_ns < wake_ns)
				wake_ns = child->deadline_ns;
		}
		/* Read first, so that a child is late only if it was seen running past its limit.
		 */
		polled_ns = monotonic_ns();
		result = interruptible_poll(events, 2 * count, wake_ns);
		if (result > 0)
			result = 0;
		first = eldest_ended(children, events, count);
		for (size_t turn = 0; turn < count && !result; turn++) {
			const size_t i = (first + turn) % count;

			if (children[i])
				result = attend(&children[i], &events[2 * i], polled_ns);
		}
	} while (!result && polled_ns < deadline_ns);
	free(events);
	return result;
}
