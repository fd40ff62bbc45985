/* Whom a task's time is charged to. A virtual machine is known by the names of its threads, so
 * that one without a cgroup of its own is seen from its first switch, as are its vCPUs. */
#pragma once

#include "vmlinux.h"

#include <bpf/bpf_helpers.h>

#include "bpf/monitor.h"

#define VCPU_DIGITS_MAX 4

/* Whether a task's name starts with the first length bytes of a literal of at most 8. It takes one
 * load and one comparison. */
static __always_inline bool name_starts(const struct task_struct *task, const char *text,
					int length)
{
	__u64 wanted = 0, mask = 0;

	__builtin_memcpy(&wanted, text, length);
	__builtin_memset(&mask, 0xff, length);
	return (*(const __u64 *)task->comm & mask) == wanted;
}

/* 1 + the number at this place in the task's name, if the terminator follows it; otherwise 0. */
static __always_inline __u32 vcpu_at(const struct task_struct *task, int start, char terminator)
{
	const __u64 *const words = (const __u64 *)task->comm;
	const union {
		__u64 words[2];
		char text[16];
	} name = { { words[0], words[1] } };
	__u32 number = 0;

#pragma unroll
	for (int i = 0; i <= VCPU_DIGITS_MAX; i++) {
		const char c = name.text[start + i];

		if (c < '0' || c > '9')
			return i && c == terminator ? number + 1 : 0;
		number = 10 * number + (c - '0');
	}
	return 0;
}

static __always_inline __u32 vcpu_of(const struct task_struct *task)
{
	if (name_starts(task, "CPU ", 4)) /* QEMU: "CPU 3/KVM". */
		return vcpu_at(task, 4, '/');
	if (name_starts(task, "fc_vcpu ", 8)) /* Firecracker. */
		return vcpu_at(task, 8, '\0');
	return 0;
}

/* qemu-system-*, Red Hat's qemu-kvm, Proxmox's kvm, and firecracker. */
static __always_inline bool runs_a_vm(const struct task_struct *leader)
{
	return name_starts(leader, "qemu-sys", 8) || name_starts(leader, "qemu-kvm", 8) ||
	       name_starts(leader, "kvm", sizeof("kvm")) || name_starts(leader, "firecrac", 8);
}

static __always_inline struct owner owner_of(const struct task_struct *task)
{
	const struct task_struct *leader;
	struct owner owner = { 0 };

	if (!task->pid)
		return owner;
	leader = task->group_leader;
	owner.key = TENANT_KEY(task->cgroups->dfl_cgrp->kn->id, 0);
	owner.vcpu = vcpu_of(task);
	owner.process[0] = ((const __u64 *)leader->comm)[0];
	owner.process[1] = ((const __u64 *)leader->comm)[1];
	if (owner.vcpu || runs_a_vm(leader)) {
		owner.key |= task->tgid;
		owner.vm_start_ms = leader->start_time >> 20 | 1;
	}
	return owner;
}

/* Whether the two differ in their process at most. */
static __always_inline bool same_tenant(const struct owner *a, const struct owner *b)
{
	return a->key == b->key && a->vm_start_ms == b->vm_start_ms && a->vcpu == b->vcpu;
}

static __always_inline bool same_owner(const struct owner *a, const struct owner *b)
{
	return same_tenant(a, b) && a->process[0] == b->process[0] &&
	       a->process[1] == b->process[1];
}
