/* The threads of a process or a cgroup, as /proc shows them. Those that it hides are left out. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

struct thread {
	pid_t id;
	long long ticks; /* Of CPU time. */
	int cpu;         /* Where it ran last. */
	bool runnable;
	bool of_kernel;
};

/* Start with a zeroed one, and free all. */
struct threads {
	struct thread *all;
	size_t count;
};

void threads_add_process(struct threads *threads, int pid);

/* Those of the cgroup in this folder, of either version, and of the cgroups below it. */
void threads_add_cgroup(struct threads *threads, const char *path);
