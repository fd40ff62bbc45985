#include "user/host/threads.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>

#include "user/base/file.h"
#include "user/base/memory.h"

/* In /proc/TID/stat, counted from 1. */
#define FIELD_NAME 2
#define FIELD_STATE 3
#define FIELD_FLAGS 9
#define FIELD_USER_TIME 14
#define FIELD_SYSTEM_TIME 15
#define FIELD_CPU 39

#define PF_KTHREAD 0x00200000

static const char *stat_text(const char *stat, int field)
{
	const char *at = strrchr(stat, ')');

	for (int i = FIELD_NAME; at && i < field; i++)
		at = strchr(at + 1, ' ');
	return at ? at + 1 : "";
}

static long long stat_field(const char *stat, int field)
{
	return strtoll(stat_text(stat, field), NULL, 10);
}

static void add_thread(struct threads *threads, const char *number)
{
	const pid_t id = (pid_t)strtol(number, NULL, 10);
	char *stat = file_text("/proc/%d/task/%d/stat", id, id);

	if (stat)
		*APPEND(threads->all, threads->count) = (struct thread){
			.id = id,
			.ticks = stat_field(stat, FIELD_USER_TIME) +
				 stat_field(stat, FIELD_SYSTEM_TIME),
			.cpu = (int)stat_field(stat, FIELD_CPU),
			.runnable = *stat_text(stat, FIELD_STATE) == 'R',
			.of_kernel = stat_field(stat, FIELD_FLAGS) & PF_KTHREAD,
		};
	free(stat);
}

void threads_add_process(struct threads *threads, int pid)
{
	char *path = xasprintf("/proc/%d/task", pid);
	DIR *folder = opendir(path);

	free(path);
	if (!folder)
		return;
	for (const struct dirent *entry; (entry = readdir(folder));)
		add_thread(threads, entry->d_name);
	closedir(folder);
}

void threads_add_cgroup(struct threads *threads, const char *path)
{
	char *list = file_text("%s/cgroup.threads", path);
	DIR *folder = opendir(path);

	if (!list)
		list = file_text("%s/tasks", path);
	for (char *rest = list; rest;)
		add_thread(threads, strsep(&rest, "\n"));
	free(list);
	if (!folder)
		return;
	for (const struct dirent *entry; (entry = readdir(folder));) {
		char *below = xasprintf("%s/%s", path, entry->d_name);

		if (entry->d_type == DT_DIR && strcmp(entry->d_name, ".") != 0 &&
		    strcmp(entry->d_name, "..") != 0)
			threads_add_cgroup(threads, below);
		free(below);
	}
	closedir(folder);
}
