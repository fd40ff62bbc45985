#include "user/host/identity.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "user/base/clock.h"
#include "user/base/memory.h"
#include "user/host/cgroup_layout.h"
#include "user/host/names.h"

size_t tenant_path_length(const char *path)
{
	return shape_match(path).length;
}

/* systemd writes the bytes that a unit's name cannot hold as \xNN. A NUL and a slash stay so,
 * because the result is a string and may become a file's name. */
static char *unescaped(struct path_part slice)
{
	char *const text = xasprintf("%.*s", slice.length, slice.start);
	char *out = text;

	for (const char *in = text; *in; out++) {
		if (!strncmp(in, "\\x", 2) && strspn(in + 2, "0123456789abcdef") >= 2 &&
		    strncmp(in + 2, "00", 2) != 0 && strncmp(in + 2, "2f", 2) != 0) {
			*out = (char)strtol((char[]){ in[2], in[3], '\0' }, NULL, 16);
			in += 4;
		} else {
			*out = *in++;
		}
	}
	*out = '\0';
	return text;
}

static char *name_in_path(const struct shape *shape, const struct name_query *query)
{
	const char *const key = *query->name ? query->name : query->id;

	return xasprintf("%s%.*s%s", shape->before ? shape->before : "",
			 shape->shorten_to ? shape->shorten_to : (int)strlen(key), key,
			 shape->after ? shape->after : "");
}

struct identity identity_of_cgroup(const char *root, const char *path)
{
	const struct shape_match match = shape_match(path);

	if (!match.shape)
		return (struct identity){
			.name = xstrdup(strcmp(path, "/") ? path : "host (root cgroup)"),
			.kind = "other",
		};

	char *const name = unescaped(match.name), *const id = unescaped(match.id);
	const struct name_query query = { .root = root, .name = name, .id = id };
	struct identity identity = { .kind = match.shape->kind };

	/* The host's runtimes know nothing of what a user runs, and ids there can be borrowed. */
	if (match.shape->look_up && !match.within_user)
		identity.provisional = match.shape->look_up(&query, &identity) == -ENOENT;
	if (!identity.name) {
		identity.name = name_in_path(match.shape, &query);
		free(identity.file.path);
		identity.file.path = NULL;
	}
	free(name);
	free(id);
	return identity;
}

struct identity identity_of_vm_process(const char *root, int pid)
{
	struct identity identity = { .kind = "vm" };

	identity.provisional = name_from_command_line(root, pid, NULL, &identity) == -ENOENT;
	if (!identity.name)
		identity.name = xasprintf("vm %d", pid);
	return identity;
}

bool process_is_vm(const char *root, int pid)
{
	struct identity identity = { 0 };
	const int err = name_from_command_line(root, pid, NULL, &identity);

	identity_release(&identity);
	if (err == -ESRCH) /* /proc may hide other users' processes. */
		return kill(pid, 0) && errno == EPERM;
	return !err;
}

uint64_t name_file_stamp(const char *path)
{
	struct stat status;

	if (stat(path, &status))
		return 0;
	return (uint64_t)status.st_ctim.tv_sec * NS_PER_S + status.st_ctim.tv_nsec +
	       (status.st_ino << 32) + status.st_size;
}

void identity_release(struct identity *identity)
{
	free(identity->file.path);
	free(identity->name);
	free(identity->uuid);
	free(identity->namespace);
	*identity = (struct identity){ 0 };
}
