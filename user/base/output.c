#include "user/base/output.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/random.h>
#include <unistd.h>

#include "user/base/error.h"
#include "user/base/invoker.h"
#include "user/base/memory.h"

bool output_would_replace(const char *path, const char *input)
{
	struct stat a, b;

	return path && input && !stat(path, &a) && !stat(input, &b) && S_ISREG(a.st_mode) &&
	       a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

static const char *temporary_name(const struct output *output)
{
	return output->temporary + (output->target.name - output->target.path);
}

/* Only root can give a file away; others may still keep its group. */
static void inherit(int fd, const struct stat *old)
{
	const bool same_group =
		!fchown(fd, old->st_uid, old->st_gid) || !fchown(fd, (uid_t)-1, old->st_gid);

	fchmod(fd, old->st_mode & (same_group ? 0777 : 0707));
}

static int open_temporary(struct output *output, bool inherits)
{
	unsigned salt;
	int fd;

	if (getrandom(&salt, sizeof(salt), 0) < 0)
		return -1;
	output->temporary = xasprintf("%s.%08x", output->target.path, salt);
	fd = openat(output->target.folder, temporary_name(output),
		    O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, inherits ? 0600 : 0666);
	if (fd >= 0 && inherits)
		inherit(fd, &output->target.status);
	else if (fd >= 0)
		invoker_give(fd);
	return fd;
}

static int open_target(struct output *output)
{
	const struct location *const target = &output->target;
	const mode_t mode = target->status.st_mode;
	const bool squatted = location_is_squatted(target);

	if (!mode || (S_ISREG(mode) && !target->in_proc))
		return open_temporary(output, mode && !squatted);
	/* A pipe or /dev/null is not to be replaced. */
	if (!squatted || S_ISDIR(mode))
		return location_open(target, O_WRONLY | O_APPEND, 0);
	errno = EPLANTED;
	return -1;
}

static void release(struct output *output)
{
	free(output->temporary);
	location_release(&output->target);
}

int output_open(const char *path, struct output *output)
{
	int fd, err;

	*output = (struct output){ .stream = stdout, .path = path };
	if (!path)
		return 0;
	fd = location_find(path, 0, &output->target) ? -1 : open_target(output);
	output->stream = fd < 0 ? NULL : fdopen(fd, "w");
	if (output->stream)
		return 0;
	err = path_fail(path, "choose a file in a folder that you can write");
	release(output);
	return err;
}

static bool put_in_place(const struct output *output)
{
	const struct location *const target = &output->target;

	if (fflush(output->stream) || ferror(output->stream))
		return false;
	return !output->temporary ||
	       (!fsync(fileno(output->stream)) &&
		!renameat(target->folder, temporary_name(output), target->folder, target->name));
}

int output_close(struct output *output, int err)
{
	if (!output->path) /* main() checks stdout. */
		return err;
	if (!err && !put_in_place(output))
		err = fail(last_error(), "%s: %m; nothing was replaced", output->path);
	fclose(output->stream);
	if (err && output->temporary)
		unlinkat(output->target.folder, temporary_name(output), 0);
	release(output);
	return err;
}
