/* Where runtimes keep their tenants' real names. Only files are read: no daemon is asked, so none
 * can hold up the monitor. */
#pragma once

#include "user/host/identity.h"

/* What a cgroup's path says. The name or the id may be empty; neither holds a slash. */
struct name_query {
	const char *root;
	const char *name;
	const char *id;
};

/* Fills in what it learns of identity's name, uuid and namespace. Returns 0, -ENOENT if the host
 * may know more later, or another negative errno if asking again is useless. */
typedef int name_source(const struct name_query *query, struct identity *identity);

name_source name_from_libvirt, name_from_proxmox;
name_source name_from_docker, name_from_podman, name_from_kubelet;

/* The same from a hypervisor's arguments. Unless vmid is NULL, they must include "-id vmid".
 * -ENODEV: they ask for no machine. -ESRCH: the process cannot be seen. */
int name_from_command_line(const char *root, int pid, const char *vmid, struct identity *identity);
