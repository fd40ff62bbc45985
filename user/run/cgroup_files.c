#include "user/run/cgroup_files.h"

#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "user/base/clock.h"
#include "user/base/error.h"
#include "user/base/file.h"
#include "user/base/memory.h"
#include "user/base/text.h"
#include "user/host/threads.h"

#define PATIENCE_NS (20 * NS_PER_S) /* Freeing a large address space takes seconds. */
#define FIRST_PAUSE_NS (20 * NS_PER_US)
#define LONGEST_PAUSE_NS (5 * NS_PER_MS)

static int write_at(int folder, const char *file, const char *value)
{
	const int fd = openat(folder, file, O_WRONLY | O_TRUNC | O_CLOEXEC);
	int err;

	if (fd < 0)
		return last_error();
	err = write(fd, value, strlen(value)) < 0 ? last_error() : 0;
	close(fd);
	return err;
}

static int set(int folder, const char *file, bool on)
{
	return write_at(folder, file, on ? "1" : "0");
}

int control_write(const char *path, const char *value)
{
	return write_at(AT_FDCWD, path, value);
}

char *control_read(const char *path, const char *like)
{
	char *const text = file_text("%s", path), *value = NULL;
	const int device = text_starts(basename(path), "io.") ? (int)strcspn(like, " ") : 0;

	if (!text)
		return NULL;
	for (char *rest = text, *line; !value && (line = strsep(&rest, "\n"));)
		if (!device || (!strncmp(line, like, device) && line[device] == ' '))
			value = xstrdup(line);
	free(text);
	return value ? value
		     : xasprintf("%.*s rbps=max wbps=max riops=max wiops=max", device, like);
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

/* Sleeps instead of calling poll(), which the kernel wakes at most once in 10 ms for cgroup.events.
 * is_done returns 1, 0 or an error. */
static int await(int folder, int (*is_done)(int folder), int64_t deadline_ns)
{
	int64_t pause_ns = FIRST_PAUSE_NS;
	int result;

	while (!(result = is_done(folder))) {
		const struct timespec pause = timespec_of(pause_ns);

		if (monotonic_ns() > deadline_ns)
			return -ETIMEDOUT;
		nanosleep(&pause, NULL);
		if (pause_ns < LONGEST_PAUSE_NS)
			pause_ns += pause_ns / 2;
	}
	return result < 0 ? result : 0;
}

/* The freezer skips kernel threads but counts them, so a cgroup that has one never reports that it
 * is frozen. KVM puts one beside each x86 VM before Linux 6.12, and vhost before 6.4. A freeze
 * wakes every other thread that it can, and one that is not runnable after that runs no more of its
 * code. */
static int has_stopped(int folder)
{
	const int frozen = has_event(folder, "frozen 1");
	struct threads threads = { 0 };
	char path[32];
	bool stopped;

	if (frozen)
		return frozen;
	snprintf(path, sizeof(path), "/proc/self/fd/%d", folder);
	threads_add_cgroup(&threads, path);
	stopped = threads.count;
	for (size_t i = 0; i < threads.count; i++)
		stopped &= threads.all[i].of_kernel || !threads.all[i].runnable;
	free(threads.all);
	return stopped;
}

int control_pause(int folder, int64_t deadline_ns)
{
	const int err = set(folder, "cgroup.freeze", true);

	return err ? err : await(folder, has_stopped, deadline_ns);
}

int control_resume(int folder)
{
	return set(folder, "cgroup.freeze", false);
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
static int kill_unless_empty(int folder)
{
	const int empty = has_event(folder, "populated 0");

	if (empty)
		return empty;
	set(folder, "cgroup.freeze", true);
	kill_members(folder, ".");
	walk(folder, kill_members);
	return 0;
}

int control_empty(int folder)
{
	return await(folder, kill_unless_empty, monotonic_ns() + PATIENCE_NS);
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
