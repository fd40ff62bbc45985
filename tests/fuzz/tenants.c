/* Tenants' names. The parts are a cgroup's path, the name of a pod's folder, QEMU's arguments line
 * by line, and the runtimes' files. */
#include <limits.h>

#include "tests/fuzz/harness.h"
#include "user/host/identity.h"

#define HASH "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"

static const char *const runtime_files[] = {
	"run/qemu-server/100.pid",
	"run/libvirt/qemu/web_1.xml",
	"etc/docker/daemon.json",
	("var/lib/docker/containers/" HASH "/config.v2.json"),
	"var/lib/containers/storage/overlay-containers/containers.json",
};

static void add_pod_folder(const char *name)
{
	char *const path = xasprintf("var/log/pods/%s", name);

	if (*name && *name != '.' && strlen(name) <= NAME_MAX && !strchr(name, '/'))
		fuzz_text_file(path, "");
	free(path);
}

static void add_command_line(char *arguments)
{
	const size_t size = strlen(arguments);

	for (char *end = arguments; (end = strchr(end, '\n'));)
		*end++ = '\0';
	if (size)
		fuzz_file("proc/7/cmdline", arguments, size);
}

static void require_named(struct identity identity)
{
	require(identity.name && *identity.name && identity.kind);
	identity_release(&identity);
}

void fuzz(void)
{
	char *const path = xasprintf("/%s", next_part());
	const size_t length = tenant_path_length(path);
	const char *const root = fuzz_path("");

	add_pod_folder(next_part());
	add_command_line(next_part());
	for (size_t i = 0; i < COUNT_OF(runtime_files); i++) {
		const char *const text = next_part();

		if (*text)
			fuzz_text_file(runtime_files[i], text);
	}
	require(length <= strlen(path) && strchr("/:", path[length]));
	require_named(identity_of_cgroup(root, path));
	require_named(identity_of_vm_process(root, 7));
	free(path);
}
