/* Which tenant a cgroup or a process belongs to, and what its owner calls it. Nothing here
 * fails: what the host will not tell falls back to what the path says. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* The texts are untrusted bytes, and need not be unique. */
struct identity {
	char *name;       /* Never empty. A pod's is "namespace/name". */
	const char *kind; /* Static: vm, container, pod, service, user, job or other. */
	char *uuid;       /* A VM's or a pod's, or NULL. */
	char *namespace;  /* A pod's, or NULL. */
	bool provisional; /* The host may yet tell a better name, or never: ask a few more times. */
};

/* The length of the prefix of a leaf cgroup's path at which it is summed. An unknown shape is its
 * whole path. Reads no file. */
size_t tenant_path_length(const char *path);

/* Of the tenant that the leaf cgroup at path belongs to. root is "" for the real host, or a folder
 * with its own /etc, /proc, /run and /var. A leaf can show that a service is a container, or a pod
 * a VM, where its siblings do not. */
struct identity identity_of_cgroup(const char *root, const char *path);

/* Of a QEMU or Firecracker process that has no cgroup of its own. It may be gone. */
struct identity identity_of_vm_process(const char *root, int pid);

void identity_release(struct identity *identity);
