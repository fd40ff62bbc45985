#include "user/run/guardian.h"

#include <dirent.h>
#include <fcntl.h>
#include <glob.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "user/base/file.h"
#include "user/base/memory.h"
#include "user/base/text.h"
#include "user/run/cgroup_files.h"

#define RECORDS "/run/cotenant"
#define RECORD_PREFIX "undo-"
/* Each line of a record is one of these words and a cgroup, */
#define DESTROY "destroy "
#define THAW "thaw "
#define LIMITED "limited "
/* or this one and the members of a struct restoration between tabs, with the path last. */
#define RESTORE "restore "

/* A slot is one page, filled up with newlines, so that no kill leaves it half written. */
#define SLOT_BYTES 4096
#define SLOTS 64

/* Calls act with the folder of each such duty, and returns how many of them failed. */
static int each_duty(const char *duties, const char *word, int (*act)(const char *, void *),
		     void *context)
{
	int failures = 0;

	for (const char *end; (end = strchr(duties, '\n')); duties = end + 1) {
		char *line;

		if (!text_starts(duties, word))
			continue;
		line = xasprintf("%.*s", (int)(end - duties), duties);
		failures += act(line + strlen(word), context) != 0;
		free(line);
	}
	return failures;
}

static int thaw(const char *cgroup, void *error)
{
	const int folder = open(cgroup, O_DIRECTORY | O_CLOEXEC);
	const int err = folder < 0 ? last_error() : control_resume(folder);

	if (folder < 0 && err == -ENOENT)
		return 0;
	if (folder >= 0)
		close(folder);
	return err ? fail(error, err, "cannot thaw %s: %s; write 0 to its cgroup.freeze", cgroup,
			  strerror(-err))
		   : 0;
}

static int destroy(const char *cgroup, void *error)
{
	const int err = control_destroy(cgroup);

	return err ? fail(error, err, "cannot remove %s: %s; see what runs in it", cgroup,
			  strerror(-err))
		   : 0;
}

int restoration_do(const struct restoration *restoration, struct error *error)
{
	char *const now = control_read(restoration->path, restoration->old);
	struct stat status;
	int err = 0;

	if (now && !stat(restoration->path, &status) && status.st_ino == restoration->inode &&
	    (!strcmp(now, restoration->values[0]) || !strcmp(now, restoration->values[1])))
		err = control_write(restoration->path, restoration->old);
	free(now);
	if (!err || err == -ENOENT || err == -ENODEV)
		return 0;
	return fail(error, err, "cannot restore %s: %s; write '%s' to it", restoration->path,
		    strerror(-err), restoration->old);
}

static int restore(const char *line, void *error)
{
	char *const copy = xstrdup(line), *rest = copy;
	struct restoration restoration = { .inode = strtoull(strsep(&rest, "\t"), NULL, 10) };
	int err;

	restoration.old = strsep(&rest, "\t");
	restoration.values[0] = strsep(&rest, "\t");
	restoration.values[1] = strsep(&rest, "\t");
	restoration.path = rest;
	err = rest ? restoration_do(&restoration, error) : 0;
	free(copy);
	return err;
}

/* Tenants come first, as destroying can take seconds. The record stays after a failure, for the
 * next run to try again. */
static void undo(const char *record, void *caller)
{
	struct error error = { .on_note = ((const struct error *)caller)->on_note };
	char *const duties = file_text("%s", record);
	int failures;

	if (!duties)
		return;
	failures = each_duty(duties, THAW, thaw, &error);
	failures += each_duty(duties, RESTORE, restore, &error);
	failures += each_duty(duties, DESTROY, destroy, &error);
	error_to_warning(&error);
	if (!failures)
		unlink(record);
	free(duties);
}

static void each_orphan(DIR *records, void (*act)(const char *record, void *), void *context)
{
	for (const struct dirent *entry; (entry = readdir(records));) {
		char *record;
		int fd;

		if (!text_starts(entry->d_name, RECORD_PREFIX))
			continue;
		record = xasprintf(RECORDS "/%s", entry->d_name);
		fd = open(record, O_RDONLY | O_CLOEXEC);
		if (fd >= 0 && !flock(fd, LOCK_EX | LOCK_NB))
			act(record, context);
		if (fd >= 0)
			close(fd);
		free(record);
	}
}

/* The folder's lock keeps others from seeing a new record before it is locked itself. */
static int lock_records(DIR **out)
{
	int err;

	*out = opendir(RECORDS);
	if (!*out)
		return last_error();
	err = flock(dirfd(*out), LOCK_EX) ? last_error() : 0;
	if (err)
		closedir(*out);
	return err;
}

static int visit_orphans(void (*act)(const char *record, void *), void *context)
{
	DIR *records;
	const int err = lock_records(&records);

	if (err)
		return err == -ENOENT ? 0 : err;
	each_orphan(records, act, context);
	closedir(records);
	return 0;
}

static int name_if_frozen(const char *cgroup, void *context)
{
	struct leftovers *const leftovers = context;
	char *const frozen = file_text("%s/cgroup.freeze", cgroup);

	if (frozen && *frozen == '1')
		snprintf(leftovers->frozen, sizeof(leftovers->frozen), "%s",
			 strrchr(cgroup, '/') ? strrchr(cgroup, '/') + 1 : cgroup);
	free(frozen);
	return 0;
}

static int count_duty(const char *cgroup, void *count)
{
	(void)cgroup;
	++*(unsigned *)count;
	return 0;
}

static void count_leftovers(const char *record, void *context)
{
	struct leftovers *const leftovers = context;
	char *const duties = file_text("%s", record);

	if (!duties)
		return;
	each_duty(duties, DESTROY, count_duty, &leftovers->experiments);
	each_duty(duties, LIMITED, count_duty, &leftovers->limits);
	each_duty(duties, THAW, name_if_frozen, leftovers);
	free(duties);
}

struct leftovers leftovers_find(void)
{
	struct leftovers leftovers = { 0 };

	leftovers.err = visit_orphans(count_leftovers, &leftovers);
	return leftovers;
}

int leftovers_undo(struct error *error)
{
	const int err = visit_orphans(undo, error);

	return err ? fail(error, err, RECORDS ": %s; undoing needs root, so use sudo",
			  strerror(-err))
		   : 0;
}

static int record_duty(const char *mount, struct guardian *guardian)
{
	DIR *records;
	int err = mkdir(RECORDS, 0700) && errno != EEXIST ? last_error() : lock_records(&records);

	if (err)
		return err;
	each_orphan(records, undo, guardian->error);
	guardian->record = xstrdup(RECORDS "/" RECORD_PREFIX "XXXXXX");
	guardian->lock = mkostemp(guardian->record, O_CLOEXEC);
	if (guardian->lock >= 0 && mount)
		guardian->cgroup = xasprintf("%s/cotenant-%d-%s", mount, getpid(),
					     strrchr(guardian->record, '-') + 1);
	if (guardian->lock < 0 || flock(guardian->lock, LOCK_EX) ||
	    (mount && dprintf(guardian->lock, DESTROY "%s\n", guardian->cgroup) < 0))
		err = last_error();
	closedir(records);
	return err;
}

static _Noreturn void guard(const struct guardian *guardian, int lifeline)
{
	sigset_t all;
	char byte;

	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);
	prctl(PR_SET_NAME, "cotenant-guard"); /* Spared by `killall -9 cotenant`. */
	setsid();
	dup2(lifeline, STDIN_FILENO);
	dup2(guardian->lock, STDOUT_FILENO);
	close_range(STDERR_FILENO + 1, ~0U, 0);
	while (read(STDIN_FILENO, &byte, 1) > 0)
		;
	undo(guardian->record, guardian->error);
	_exit(0);
}

/* Returns only once a signal to this process's group can no longer reach the guardian. */
static int spawn(struct guardian *guardian)
{
	int lifeline[2], settled[2], err;
	char byte;

	if (pipe2(lifeline, O_CLOEXEC))
		return last_error();
	guardian->lifeline = lifeline[1];
	err = pipe2(settled, O_CLOEXEC) ? last_error() : 0;
	if (!err) {
		guardian->pid = fork();
		if (guardian->pid == 0)
			guard(guardian, lifeline[0]);
		err = guardian->pid < 0 ? last_error() : 0;
		close(settled[1]);
		while (read(settled[0], &byte, 1) < 0 && errno == EINTR)
			;
		close(settled[0]);
	}
	close(lifeline[0]);
	return err;
}

int guardian_start(const char *mount, struct guardian *guardian, struct error *error)
{
	int err;

	*guardian = (struct guardian){ .lock = -1, .lifeline = -1, .error = error };
	err = record_duty(mount, guardian);
	if (err)
		fail(error, err, RECORDS ": %s; changing cgroups needs root, so use sudo",
		     strerror(-err));
	else if ((err = spawn(guardian)))
		fail(error, err, "cannot start the guardian: %s; check `ulimit -a`",
		     strerror(-err));
	if (err)
		guardian_finish(guardian);
	return err;
}

int guardian_promise_thaw(const struct guardian *guardian, const char *cgroup, struct error *error)
{
	if (dprintf(guardian->lock, THAW "%s\n", cgroup) < 0)
		return fail(error, last_error(), "%s: %m; make room there", guardian->record);
	return 0;
}

static int list_cgroup(const char *cgroup, void *stream)
{
	return fprintf(stream, "%s\n", cgroup) < 0;
}

char *guardians_limited(void)
{
	char *text;
	size_t size;
	FILE *const stream = xmemstream(&text, &size);
	glob_t records;

	fputc('\n', stream);
	glob(RECORDS "/" RECORD_PREFIX "*", GLOB_NOSORT, NULL, &records);
	for (size_t i = 0; i < records.gl_pathc; i++) {
		char *const duties = file_text("%s", records.gl_pathv[i]);

		each_duty(duties ? duties : "", LIMITED, list_cgroup, stream);
		free(duties);
	}
	globfree(&records);
	fclose(stream);
	return text;
}

/* A NULL tenant empties it. */
static int write_slot(const struct guardian *guardian, unsigned slot, const char *tenant,
		      const struct restoration *restorations, size_t count)
{
	_Alignas(SLOT_BYTES) char page[SLOT_BYTES];
	size_t used = tenant ? (size_t)snprintf(page, sizeof(page), LIMITED "%s\n", tenant) : 0;

	for (const struct restoration *r = restorations; count-- && used < sizeof(page); r++)
		used += snprintf(page + used, sizeof(page) - used, RESTORE "%ju\t%s\t%s\t%s\t%s\n",
				 (uintmax_t)r->inode, r->old, r->values[0], r->values[1], r->path);
	if (used >= sizeof(page))
		return -ENAMETOOLONG;
	memset(page + used, '\n', sizeof(page) - used);
	return pwrite(guardian->lock, page, sizeof(page), (off_t)slot * SLOT_BYTES) == SLOT_BYTES
		       ? 0
		       : last_error();
}

int guardian_promise_restore(const struct guardian *guardian, unsigned slot, const char *tenant,
			     const struct restoration *restorations, size_t count,
			     struct error *error)
{
	const int err = write_slot(guardian, slot, tenant, restorations, count);

	return err ? fail(error, err, "the change cannot be written down in %s: %s",
			  guardian->record, strerror(-err))
		   : 0;
}

/* Two runs must not limit one tenant, or each would take the other's limit for the old value. */
static bool others_limit(const struct guardian *guardian, const char *tenant)
{
	char *const all = guardians_limited(), *const own = file_text("%s", guardian->record);
	char *const line = xasprintf("\n%s\n", tenant), *const own_line =
								xasprintf(LIMITED "%s\n", tenant);
	const bool found = strstr(all, line) && !(own && strstr(own, own_line));

	free(own_line);
	free(line);
	free(own);
	free(all);
	return found;
}

int guardian_reserve(struct guardian *guardian, const char *tenant, unsigned *slot,
		     struct error *error)
{
	DIR *records;
	int err;

	if (guardian->slots == UINT64_MAX)
		return fail(error, -ENOSPC, "%d limits are already in force", SLOTS);
	err = lock_records(&records);
	if (err)
		return fail(error, err, RECORDS ": %s", strerror(-err));
	each_orphan(records, undo, guardian->error);
	*slot = __builtin_ctzll(~guardian->slots);
	if (others_limit(guardian, tenant))
		err = fail(error, -EBUSY, "another cotenant protect limits it");
	else
		err = guardian_promise_restore(guardian, *slot, tenant, NULL, 0, error);
	if (!err)
		guardian->slots |= UINT64_C(1) << *slot;
	closedir(records);
	return err;
}

void guardian_release(struct guardian *guardian, unsigned slot)
{
	write_slot(guardian, slot, NULL, NULL, 0);
	guardian->slots &= ~(UINT64_C(1) << slot);
}

void guardian_finish(struct guardian *guardian)
{
	if (guardian->lock >= 0)
		undo(guardian->record, guardian->error);
	if (guardian->pid > 0) {
		kill(guardian->pid, SIGKILL);
		waitpid(guardian->pid, NULL, 0);
	}
	guardian_disown(guardian);
	free(guardian->cgroup);
	free(guardian->record);
}

void guardian_disown(const struct guardian *guardian)
{
	if (guardian->lifeline >= 0)
		close(guardian->lifeline);
	if (guardian->lock >= 0)
		close(guardian->lock);
}
