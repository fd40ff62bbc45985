/* Which tenant a cgroup or a process belongs to, and what its owner calls it. Nothing here
 * fails: what the host will not tell falls back to what the path says. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The file that a name was read from, if the name can change. */
struct name_file {
	char *path;     /* Or NULL. */
	uint64_t stamp; /* From just before the reading. */
};

/* The texts are untrusted bytes, and need not be unique. */
struct identity {
	char *name;       /* Never empty. A pod's is "namespace/name". */
	const char *kind; /* Static: vm, container, pod, service, user, job or other. */
	char *uuid;       /* A VM's or a pod's, or NULL. */
	char *namespace;  /* A pod's, or NULL. */
	bool provisional; /* The host may yet tell a better name, or never: ask a few more times. */
	struct name_file file;
};

/* The length of the prefix of a leaf cgroup's path at which it is summed. An unknown shape is its
 * whole path. Reads no file. The prefix ends within a folder's name if the tenant is a set of
 * siblings, with no cgroup of its own. */
size_t tenant_path_length(const char *path);

/* Of the tenant that the leaf cgroup at path belongs to. root is "" for the real host, or a folder
 * with its own /etc, /proc, /run and /var. A leaf can show that a service is a container, or a pod
 * a VM, where its siblings do not. */
struct identity identity_of_cgroup(const char *root, const char *path);

/* Of a QEMU or Firecracker process that has no cgroup of its own. It may be gone. */
struct identity identity_of_vm_process(const char *root, int pid);

/* Whether a process with a hypervisor's name runs a machine. libvirt starts QEMU without one, to
 * ask what it can do. One that has exited cannot show that it did. */
bool process_is_vm(const char *root, int pid);

/* Differs once the file has been written or replaced. It takes one stat(). */
uint64_t name_file_stamp(const char *path);

void identity_release(struct identity *identity);
