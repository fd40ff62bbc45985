#include "user/variability/tune/rendered_file.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "user/base/invoker.h"
#include "user/base/memory.h"
#include "user/base/output.h"

#define ORIGINAL_SUFFIX ".before-tune"
#define COPY_SUFFIX ".last-tune"
#define TEXT_MAX (256 << 20) /* Far above any template. */

/* The file, and two names in its folder. */
struct rendered_names {
	struct location at;
	char *original, *copy;
};

/* The caller frees it. NULL unless it is a plain file of text that can be read. */
static char *text_of(const struct rendered_names *names, const char *name)
{
	const int fd =
		openat(names->at.folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	struct stat status;
	char *text = NULL;

	if (fd < 0)
		return NULL;
	if (!fstat(fd, &status) && S_ISREG(status.st_mode) && status.st_size <= TEXT_MAX) {
		text = xcalloc(status.st_size + 2, 1);
		if (read(fd, text, status.st_size + 1) != status.st_size ||
		    strlen(text) != (size_t)status.st_size) {
			free(text);
			text = NULL;
		}
	}
	close(fd);
	return text;
}

static bool holds(const struct rendered_names *names, const char *text)
{
	char *const present = text ? text_of(names, names->at.name) : NULL;
	const bool same = present && !strcmp(present, text);

	free(present);
	return same;
}

static bool has_original(const struct rendered_names *names)
{
	return !faccessat(names->at.folder, names->original, F_OK, AT_SYMLINK_NOFOLLOW);
}

/* Whether the file holds anything that would be lost with it. */
static bool is_edited(const struct rendered_file *file, const struct rendered_names *names)
{
	const struct stat *const present = &names->at.status;
	struct stat original;

	if (!present->st_mode || holds(names, file->text))
		return false;
	return fstatat(names->at.folder, names->original, &original, AT_SYMLINK_NOFOLLOW) ||
	       original.st_ino != present->st_ino;
}

/* A pipe or a device holds nothing to keep, and is not acted on. */
static int with_names(struct rendered_file *file,
		      int (*act)(struct rendered_file *file, const struct rendered_names *names))
{
	struct rendered_names names;
	int err = 0;

	if (!file->path)
		return 0;
	if (location_find(file->path, 0, &names.at))
		return path_fail(file->path, "render to a file in a folder that you can write",
				 file->error);
	names.original = xasprintf("%s" ORIGINAL_SUFFIX, names.at.name);
	names.copy = xasprintf("%s" COPY_SUFFIX, names.at.name);
	if (!names.at.status.st_mode || (S_ISREG(names.at.status.st_mode) && !names.at.in_proc))
		err = act(file, &names);
	free(names.original);
	free(names.copy);
	location_release(&names.at);
	return err;
}

/* Makes room for a newer original. An older one that differs from it takes the first free
 * number. */
static int retire_original(const struct rendered_names *names, struct error *error)
{
	const struct location *const at = &names->at;
	char *const text = text_of(names, names->original);
	const bool differs = !holds(names, text);
	int err = differs ? -EEXIST : 0;
	unsigned number = 0;

	free(text);
	while (err == -EEXIST) {
		char *const name = xasprintf("%s.%u", names->original, ++number);

		err = linkat(at->folder, names->original, at->folder, name, 0) ? last_error() : 0;
		free(name);
	}
	if (err || unlinkat(at->folder, names->original, 0))
		return fail(error, err ? err : last_error(),
			    "cannot set %s" ORIGINAL_SUFFIX " aside: %m; move it away", at->path);
	if (differs)
		note(error,
		     "%s has changed since an earlier session, and will be put back as it is now; "
		     "the older original is kept as %s" ORIGINAL_SUFFIX ".%u",
		     at->path, at->path, number);
	return 0;
}

static int set_aside(struct rendered_file *file, const struct rendered_names *names)
{
	const struct location *const at = &names->at;
	int err = 0;

	if (has_original(names)) {
		file->text = text_of(names, names->copy);
		if (!is_edited(file, names)) {
			note(file->error,
			     "%s" ORIGINAL_SUFFIX
			     " is left from an earlier session, and will be put back at the end",
			     at->path);
			return 0;
		}
		free(file->text);
		file->text = NULL;
		err = retire_original(names, file->error);
	}
	if (!err && at->status.st_mode &&
	    linkat(at->folder, at->name, at->folder, names->original, 0))
		err = fail(file->error, last_error(),
			   "cannot keep %s as %s" ORIGINAL_SUFFIX
			   ": %m; move it away, or render elsewhere",
			   at->path, at->path);
	return err;
}

int rendered_file_open(const char *path, struct rendered_file *file, struct error *error)
{
	*file = (struct rendered_file){ .path = path, .error = error };
	return with_names(file, set_aside);
}

static int refuse_edit(struct rendered_file *file, const struct rendered_names *names)
{
	if (!is_edited(file, names))
		return 0;
	return fail(file->error, -EBUSY,
		    "%s was changed during tuning; the same command does the rest. If the program "
		    "rewrites it, render to another file and copy that in %s",
		    names->at.path, setting_name(file->error, SETTING_BEFORE));
}

int rendered_file_check(struct rendered_file *file)
{
	return with_names(file, refuse_edit);
}

static int keep_copy(struct rendered_file *file, const struct rendered_names *names)
{
	const size_t size = strlen(file->text);
	int fd, err = 0;

	unlinkat(names->at.folder, names->copy, 0);
	fd = openat(names->at.folder, names->copy, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (fd < 0 || dprintf(fd, "%s", file->text) != (ssize_t)size)
		err = fail(file->error, last_error(), "%s" COPY_SUFFIX ": %m; render elsewhere",
			   names->at.path);
	if (fd >= 0) {
		invoker_give(fd, file->error);
		close(fd);
	}
	return err;
}

int rendered_file_write(struct rendered_file *file, const char *text)
{
	struct output output;
	int err;

	if (!file->path)
		return 0;
	err = output_open(&(struct destination){ .path = file->path }, &output, file->error);
	if (err)
		return err;
	fputs(text, output.stream);
	/* The slow part comes first, so that the file is replaced just after it was checked. */
	if (!fflush(output.stream))
		fsync(fileno(output.stream));
	err = output_close(&output, rendered_file_check(file), file->error);
	if (err)
		return err;
	free(file->text);
	file->text = xstrdup(text);
	return with_names(file, keep_copy);
}

static int put_back(struct rendered_file *file, const struct rendered_names *names)
{
	const struct location *const at = &names->at;

	if (is_edited(file, names)) {
		if (has_original(names))
			note(file->error,
			     "%s stays as it was changed; the original is %s" ORIGINAL_SUFFIX,
			     at->path, at->path);
	} else if (!renameat(at->folder, names->original, at->folder, at->name)) {
		/* Renaming does nothing if the two are still one file. */
		unlinkat(at->folder, names->original, 0);
	} else if (errno != ENOENT || (at->status.st_mode && unlinkat(at->folder, at->name, 0))) {
		return fail(file->error, last_error(),
			    "cannot restore %s: %m; the original, if any, is %s" ORIGINAL_SUFFIX,
			    at->path, at->path);
	}
	unlinkat(at->folder, names->copy, 0);
	return 0;
}

int rendered_file_close(struct rendered_file *file)
{
	const int err = with_names(file, put_back);

	free(file->text);
	return err;
}
