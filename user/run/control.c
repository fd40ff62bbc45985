#include "user/run/control.h"

#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "user/base/clock.h"
#include "user/base/error.h"

#define PATIENCE_NS (20 * NS_PER_S) /* Freeing a large address space takes seconds. */
#define PAUSE_PATIENCE_NS NS_PER_S
#define FIRST_PAUSE_NS (20 * NS_PER_US)
#define LONGEST_PAUSE_NS (5 * NS_PER_MS)

static int set(int folder, const char *file, bool on)
{
	const int fd = openat(folder, file, O_WRONLY | O_CLOEXEC);
	int err;

	if (fd < 0)
		return last_error();
	err = write(fd, on ? "1" : "0", 1) < 0 ? last_error() : 0;
	close(fd);
	return err;
}

/* Returns 1 if cgroup.events has the line, and 0 if not. */
static int has_event(int folder, const char *line)
{
	const int fd = openat(folder, "cgroup.events", O_RDONLY | O_CLOEXEC);
	char text[128] = "";
	int result;

	if (fd < 0)
		return last_error();
	result = read(fd, text, sizeof(text) - 1) < 0 ? last_error() : !!strstr(text, line);
	close(fd);
	return result;
}

/* Sleeps instead of calling poll(), which the kernel wakes at most once in 10 ms for this file.
 * nudge, unless NULL, is called before each pause. */
static int await_event(int folder, const char *line, int64_t patience_ns, void (*nudge)(int folder))
{
	const int64_t deadline_ns = monotonic_ns() + patience_ns;
	int64_t pause_ns = FIRST_PAUSE_NS;
	int result;

	while (!(result = has_event(folder, line))) {
		const struct timespec pause = timespec_of(pause_ns);

		if (monotonic_ns() > deadline_ns)
			return -ETIMEDOUT;
		if (nudge)
			nudge(folder);
		nanosleep(&pause, NULL);
		if (pause_ns < LONGEST_PAUSE_NS)
			pause_ns += pause_ns / 2;
	}
	return result < 0 ? result : 0;
}

int control_pause(int folder)
{
	const int err = set(folder, "cgroup.freeze", true);

	return err ? err : await_event(folder, "frozen 1", PAUSE_PATIENCE_NS, NULL);
}

int control_resume(int folder)
{
	return set(folder, "cgroup.freeze", false);
}

int control_thaw(const char *path)
{
	const int folder = open(path, O_DIRECTORY | O_CLOEXEC);
	int err;

	if (folder < 0)
		return errno == ENOENT ? 0 : last_error();
	err = control_resume(folder);
	close(folder);
	return err;
}

/* Visits the cgroups below one, deepest first. */
static void walk(int folder, void (*visit)(int parent, const char *name))
{
	struct dirent **entries = NULL;
	const int count = scandirat(folder, ".", &entries, NULL, NULL);

	for (int i = 0; i < count; i++) {
		const char *const name = entries[i]->d_name;

		if (entries[i]->d_type == DT_DIR && strcmp(name, ".") != 0 &&
		    strcmp(name, "..") != 0) {
			const int below = openat(folder, name, O_DIRECTORY | O_CLOEXEC);

			if (below >= 0) {
				walk(below, visit);
				close(below);
			}
			visit(folder, name);
		}
		free(entries[i]);
	}
	free(entries);
}

static void kill_members(int parent, const char *name)
{
	char path[NAME_MAX + sizeof("/cgroup.procs")], line[16];
	FILE *members;
	int fd;

	snprintf(path, sizeof(path), "%s/cgroup.procs", name);
	fd = openat(parent, path, O_RDONLY | O_CLOEXEC);
	members = fd < 0 ? NULL : fdopen(fd, "r");
	if (!members)
		return;
	while (fgets(line, sizeof(line), members)) {
		const pid_t pid = (pid_t)strtol(line, NULL, 10);

		if (pid > 0) /* 0 stands for a process in another pid namespace. */
			kill(pid, SIGKILL);
	}
	fclose(members);
}

/* Not cgroup.kill: between its commits b69bb476dee9 and 8e3599202166, Linux then kills each process
 * that clone3() puts in the cgroup. The freeze keeps a process from forking faster than it is
 * found; SIGKILL reaches it all the same. */
static void freeze_and_kill(int folder)
{
	set(folder, "cgroup.freeze", true);
	kill_members(folder, ".");
	walk(folder, kill_members);
}

int control_empty(int folder)
{
	return await_event(folder, "populated 0", PATIENCE_NS, freeze_and_kill);
}

static void remove_cgroup(int parent, const char *name)
{
	unlinkat(parent, name, AT_REMOVEDIR); /* A failure shows when the parent is removed. */
}

int control_destroy(const char *path)
{
	const int folder = open(path, O_DIRECTORY | O_CLOEXEC);
	int err;

	if (folder < 0)
		return errno == ENOENT ? 0 : last_error();
	err = control_empty(folder);
	control_resume(folder);
	walk(folder, remove_cgroup);
	close(folder);
	return rmdir(path) ? (err ? err : last_error()) : 0;
}
