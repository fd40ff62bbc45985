#include <dirent.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#include "user/base/error.h"
#include "user/base/file.h"
#include "user/base/memory.h"
#include "user/host/names.h"

/* Takes over the text of a JSON object, or NULL, and returns a copy of one of its strings. */
static char *string_in(char *text, const char *key)
{
	json_t *const object =
		text ? json_loads(text, JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL, NULL) : NULL;
	char *const string = xstrdup(json_string_value(json_object_get(object, key)));

	json_decref(object);
	free(text);
	return string;
}

/* Takes over the path of a file that is written anew when a container is renamed. */
static char *read_name_file(char *path, struct identity *identity)
{
	free(identity->file.path);
	identity->file = (struct name_file){ path, name_file_stamp(path) };
	return file_text("%s", path);
}

int name_from_docker(const struct name_query *query, struct identity *identity)
{
	char *const moved =
		string_in(file_text("%s/etc/docker/daemon.json", query->root), "data-root");
	char *const config =
		read_name_file(xasprintf("%s%s/containers/%s/config.v2.json", query->root,
					 moved && *moved ? moved : "/var/lib/docker", query->id),
			       identity);
	const int err = config ? -ENOENT : last_error();
	char *const name = string_in(config, "Name");

	if (name && name[0] == '/' && name[1])
		identity->name = xstrdup(name + 1);
	free(name);
	free(moved);
	return identity->name ? 0 : err;
}

/* One file lists all containers, so parsing it for each of them would take quadratic time. Its
 * entries start with "id" and "names", and a name has no character that JSON escapes. */
static int find_in_podman_list(const struct name_query *query, const char *file,
			       struct identity *identity)
{
	char *const list = read_name_file(
		xasprintf("%s/var/lib/containers/storage/overlay-containers/%s", query->root, file),
		identity);

	if (!list)
		return last_error();

	char *const start = xasprintf("\"id\":\"%s\",\"names\":[\"", query->id);
	const char *name = strstr(list, start);

	if (name) {
		name += strlen(start);

		const int length = (int)strcspn(name, "\"");

		if (length && name[length])
			identity->name = xasprintf("%.*s", length, name);
	}
	free(start);
	free(list);
	return identity->name ? 0 : -ENOENT;
}

int name_from_podman(const struct name_query *query, struct identity *identity)
{
	const int err = find_in_podman_list(query, "containers.json", identity);

	/* The second list has those that were run with --rm. */
	return err == -ENOENT ? find_in_podman_list(query, "volatile-containers.json", identity)
			      : err;
}

/* A pod's logs are in a folder NAMESPACE_NAME_UID, and none of the three can hold a "_". */
static bool read_log_folder(const char *folder, struct identity *identity)
{
	const char *const first = strchr(folder, '_'), *const last = strrchr(folder, '_');

	if (first == last || strcmp(last + 1, identity->uuid) != 0)
		return false;
	identity->namespace = xasprintf("%.*s", (int)(first - folder), folder);
	identity->name =
		xasprintf("%s/%.*s", identity->namespace, (int)(last - first - 1), first + 1);
	return true;
}

int name_from_kubelet(const struct name_query *query, struct identity *identity)
{
	char *const path = xasprintf("%s/var/log/pods", query->root);
	DIR *const logs = opendir(path);
	int err = logs ? -ENOENT : last_error();

	free(path);
	identity->uuid = xstrdup(query->id);
	for (char *c = identity->uuid; (c = strchr(c, '_'));)
		*c = '-'; /* In a slice's name, a dash would start another level. */
	if (!logs)
		return err;
	for (const struct dirent *entry; err && (entry = readdir(logs));)
		if (read_log_folder(entry->d_name, identity))
			err = 0;
	closedir(logs);
	return err;
}
