#include "user/run/change.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "user/base/memory.h"
#include "user/run/cgroup_files.h"

static int read_old(struct changed_file *file, const char *path, const char *like,
		    struct error *error)
{
	struct stat status;

	file->path = xstrdup(path);
	if (stat(path, &status) || !(file->old = control_read(path, like)))
		return fail(error, last_error(), "%s: %m", path);
	file->inode = status.st_ino;
	return 0;
}

int change_open(struct change *change, const char *path, const char *like, struct error *error)
{
	*change = (struct change){ 0 };
	return read_old(&change->file, path, like, error);
}

int change_also_resets(struct change *change, const char *path, const char *value,
		       struct error *error)
{
	change->reset_value = value;
	return read_old(&change->reset, path, value, error);
}

int change_reserve(struct change *change, struct guardian *guardian, const char *tenant,
		   struct error *error)
{
	const int err = guardian_reserve(guardian, tenant, &change->slot, error);

	if (!err) {
		change->guardian = guardian;
		change->tenant = xstrdup(tenant);
	}
	return err;
}

int change_check(const struct change *change, struct error *error)
{
	const struct changed_file *const file = &change->file;
	char *const now = control_read(file->path, file->old);
	struct stat status;
	int err = 0;

	if (!now || stat(file->path, &status) || status.st_ino != file->inode)
		err = fail(error, -ENOENT, "its cgroup, or that file of it, has gone");
	else if (strcmp(now, change->value ? change->value : file->old) != 0)
		err = fail(error, strcmp(now, file->old) ? -EEXIST : -ESTALE,
			   "somebody else has set %s to %s", basename(file->path), now);
	free(now);
	return err;
}

/* Until the next value is written, the file may have the present one. Returns how many. */
static size_t list_restorations(const struct change *change, const char *next,
				struct restoration out[2])
{
	const struct changed_file *const file = &change->file, *const reset = &change->reset;

	out[0] = (struct restoration){
		file->path, file->inode, file->old, { change->value ? change->value : next, next }
	};
	out[1] = (struct restoration){
		reset->path, reset->inode, reset->old, { change->reset_value, change->reset_value }
	};
	return reset->path ? 2 : 1;
}

static int restore(struct change *change, struct error *error)
{
	struct restoration restorations[2];
	const size_t count =
		change->value ? list_restorations(change, change->value, restorations) : 0;
	int err = 0;

	for (size_t i = 0; !err && i < count; i++)
		err = restoration_do(&restorations[i], error);
	if (err)
		return err;
	free(change->value);
	change->value = NULL;
	return guardian_promise_restore(change->guardian, change->slot, change->tenant, NULL, 0,
					error);
}

/* The file that is reset can be written only while this one has its old value. */
static int check_reset(const struct change *change, struct error *error)
{
	char *const now = change->reset.path && !change->value
				  ? control_read(change->reset.path, change->reset.old)
				  : NULL;
	const int err = now && strcmp(now, change->reset.old) != 0
				? fail(error, -EEXIST, "somebody else has set %s to %s",
				       basename(change->reset.path), now)
				: 0;

	free(now);
	return err;
}

int change_set(struct change *change, const char *value, struct error *error)
{
	struct restoration restorations[2];
	int err = change_check(change, error);

	if (!err)
		err = check_reset(change, error);
	if (err || !value)
		return err ? err : restore(change, error);
	err = guardian_promise_restore(change->guardian, change->slot, change->tenant, restorations,
				       list_restorations(change, value, restorations), error);
	if (err)
		return err;
	err = control_write(change->file.path, value);
	if (err)
		return fail(error, -EIO, "%s does not take %s: %s", change->file.path, value,
			    strerror(-err));
	free(change->value);
	change->value = xstrdup(value);
	return 0;
}

void change_close(struct change *change, struct error *error)
{
	if (change->guardian && restore(change, error))
		error_to_warning(error);
	else if (change->guardian)
		guardian_release(change->guardian, change->slot);
	free(change->value);
	free(change->tenant);
	free(change->file.path);
	free(change->file.old);
	free(change->reset.path);
	free(change->reset.old);
	*change = (struct change){ 0 };
}
